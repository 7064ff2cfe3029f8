import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { type Exclusion, exclusionsOf, type Placement, TAINTS } from "@/lib/kube/scheduling";
import { countOf } from "@/lib/kube/text";
import type { KubeNode, Pod } from "@/lib/kube/types";
import { statusEvidence } from "./evidence";
import type { Evidence } from "./finding";
import { sandboxFailureOf } from "./pulls";
import type { World } from "./world";

/** Why a pod has no node, and whether the network is the reason. */

export type Prerequisite = "cni" | "cloud";

export interface NetworkWait {
  /** What the nodes lack. */
  needs: Prerequisite[];
  evidence: Evidence[];
  /** The node has a CNI plugin, which was called and failed. */
  hasPlugin?: boolean;
}

const NO_CNI = /NetworkPluginNotReady|NetworkReady=false|network plugin|cni (plugin|config)|network is not ready/i;
const SETUP_FAILED = /failed to set ?up (network|sandbox container)/i;
const PLUGIN_FAILED = /plugin type=.* failed/;
const MAX_LISTED_NODES = 25;

export const PREREQUISITE_NAMES: Record<Prerequisite, string> = { cni: "pod network", cloud: "cloud provider" };

export function isUnscheduled(pod: Pod): boolean {
  return !pod.spec?.nodeName && (pod.status?.phase ?? "Pending") === "Pending";
}

export function schedulerMessageOf(pod: Pod): string | undefined {
  return conditionOf(pod, "PodScheduled")?.message;
}

/** Without the Nodes, a taint could be a missing network, an operator's choice, or gone in a moment. */
export function isHeldByHiddenTaint(world: World, pod: Pod): boolean {
  return isUnscheduled(pod) && /taint/.test(schedulerMessageOf(pod) ?? "") && !world.canSee("Node");
}

function prerequisiteOf(node: KubeNode, { taint }: Exclusion): Prerequisite | undefined {
  if (taint?.key === TAINTS.cloudUninitialized) return "cloud";
  if (taint?.key === TAINTS.networkUnavailable) return "cni";
  const lacksCni = !isTrue(node, "Ready") && NO_CNI.test(conditionOf(node, "Ready")?.message ?? "");
  return taint?.key === TAINTS.notReady && lacksCni ? "cni" : undefined;
}

/** Set if no node takes such a pod, and a missing network or cloud provider is what stands in the way. */
export function nodesWaitFor(world: World, pod: Placement): NetworkWait | undefined {
  const nodes = world.view.list("Node").map((node) => {
    const reasons = exclusionsOf(pod, node).map((exclusion) => prerequisiteOf(node, exclusion));
    return { node, reasons, needs: reasons.flatMap((reason) => reason ?? []) };
  });
  const waiting = nodes.filter(({ needs }) => needs.length > 0);
  const [first] = waiting;
  const wouldTakeIt = waiting.some(({ reasons, needs }) => reasons.length === needs.length);
  if (!first || nodes.some(({ reasons }) => reasons.length === 0) || !(wouldTakeIt || waiting.length === nodes.length))
    return undefined;
  const message = first.needs.includes("cni")
    ? conditionOf(first.node, isTrue(first.node, "Ready") ? "NetworkUnavailable" : "Ready")?.message
    : undefined;
  return {
    needs: (["cloud", "cni"] as const).filter((need) => waiting.some(({ needs }) => needs.includes(need))),
    evidence: [...(message ? [statusEvidence(first.node, message)] : []), nodeByNode(world, pod)],
  };
}

export function networkWaitOf(world: World, pod: Pod): NetworkWait | undefined {
  if (isUnscheduled(pod)) return nodesWaitFor(world, pod.spec ?? {});
  const failure = pod.spec?.hostNetwork ? undefined : sandboxFailureOf(world, pod);
  return failure && [NO_CNI, SETUP_FAILED, PLUGIN_FAILED].some((pattern) => pattern.test(failure.text))
    ? { needs: ["cni"], evidence: [failure], hasPlugin: PLUGIN_FAILED.test(failure.text) }
    : undefined;
}

export function nodeByNode(world: World, pod: Placement): Evidence {
  const nodes = world.view.list("Node").sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const lines = nodes.slice(0, MAX_LISTED_NODES).map((node) => {
    const reasons = exclusionsOf(pod, node).map(({ reason }) => reason);
    return `${node.metadata.name}: ${reasons.join("; ") || "no taint or selector excludes it, so the scheduler's reason applies"}`;
  });
  if (nodes.length > lines.length) lines.push(`and ${countOf(nodes.length - lines.length, "more node")}`);
  return { source: "Node by node", text: lines.join("\n") || "The cluster has no nodes." };
}
