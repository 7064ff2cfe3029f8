import type { Source } from "@/lib/cluster/source";
import { Failure, failureFrom } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import { hideAll, MASK } from "@/lib/redact/text";
import { maskArgs, patternMasker } from "@/lib/redact/tree";
import type { Call } from "@/lib/server/guard";
import { isSensitive } from "@/lib/site/kubelet/settings";
import { type Disagreement, type NodeSummary, serverDisagreements, summarizeNode } from "@/lib/site/nodes";

export interface Nodes {
  nodes: NodeSummary[];
  disagreements: Disagreement[];
}

const masker = patternMasker(hideAll);

/** A flag that is passed on to the kubelet, such as `manifest-url-header=…`, can hold a credential under any name. */
function maskPassedOn(arg: string): string {
  const [, head, name = ""] = /^((?:--kubelet-arg=)?([\w-]+)=)/.exec(arg) ?? [];
  return head && isSensitive(name) ? head + MASK : arg;
}

const mask = (args: string[]): string[] => maskArgs(args.map(plainText).map(maskPassedOn), masker);

/** Unlike `inspectorOf`, it needs no HelmCharts: kubeadm and kind clusters have nodes too. */
export async function findNodes(call: Call): Promise<{ source: Source; nodes: KubeNode[] }> {
  const { source } = call.session().inspector;
  await source.ready();
  const nodes = source.state.list("Node").sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  if (nodes.length > 0) return { source, nodes };
  const { failure } = source.status();
  const isCutOff = failure && (!source.client || failure.code === "unreachable" || failure.code === "unauthorized");
  if (isCutOff) throw failureFrom(failure);
  const gap = source.state.gapOf("Node");
  if (gap) throw new Failure(source.client ? "forbidden" : "not-found", "Refloat cannot see the nodes.", { cure: gap });
  return { source, nodes };
}

export async function nodesView(call: Call): Promise<Nodes> {
  const { nodes } = await findNodes(call);
  return {
    nodes: nodes
      .map((node) => summarizeNode(node, mask))
      .map((node) => ({
        ...node,
        notReadyMessage: node.notReadyMessage && masker.text(plainText(node.notReadyMessage)),
      })),
    disagreements: serverDisagreements(nodes, mask),
  };
}
