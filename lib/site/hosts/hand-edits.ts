import { isPresent } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import { annotationOf, labelOf } from "@/lib/kube/marks";
import { listOf } from "@/lib/kube/text";
import type { DataObject, KubeNode } from "@/lib/kube/types";
import { inlineHostsOf, parseCorefile } from "./corefile";
import { entriesWithout, type HostEntry, namesOf, parseHosts } from "./entries";

export interface HandEdits {
  /** Sentences: what shows the edit, and when it will be lost. */
  evidence: string[];
  /** The entries to move to the lasting form. */
  hosts: HostEntry[];
}

export const PACKAGED_CONFIG_MAPS = { k3s: "coredns", rke2: "rke2-coredns-rke2-coredns" } as const;

/** The deploy controller, the server itself, and the Helm of an install pod. */
const PACKAGERS = /^(?:deploy|k3s|rke2|helm)(?:$|[@_-])/i;

/**
 * What shows that someone edited the packaged CoreDNS ConfigMap; undefined if nothing does. `lasting` are the entries
 * that are in the lasting form already. With no `nodes`, NodeHosts cannot be judged.
 */
export function handEditsOf(
  packaged: DataObject,
  nodes: readonly KubeNode[],
  lasting: readonly HostEntry[] = [],
): HandEdits | undefined {
  const editor = packaged.metadata.managedFields?.find(
    ({ manager = "", fieldsV1 }) => getIn(fieldsV1, ["f:data", "f:Corefile"]) && !PACKAGERS.test(manager),
  );
  const isRke2 = packaged.metadata.name === PACKAGED_CONFIG_MAPS.rke2;
  // RKE2's values put hosts lines into the Corefile too, so there they prove nothing alone.
  const written = isRke2 && !editor ? [] : inlineHostsOf(parseCorefile(packaged.data?.Corefile ?? "").servers);
  const inline = entriesWithout(written, lasting);
  const extra = entriesWithout(extraNodeHosts(packaged.data?.NodeHosts ?? "", nodes), lasting);
  const lost = isRke2 ? "An upgrade of the chart can undo that." : "The next restart of a server undoes that.";
  const evidence = [
    editor &&
      `${editor.manager ?? "Another tool"} changed the Corefile${editor.time ? ` at ${editor.time}` : ""}. ${lost}`,
    inline.length > 0 && `The Corefile has host entries added for ${listOf(namesOf(inline))}. ${lost}`,
    extra.length > 0 &&
      `NodeHosts lists ${listOf(namesOf(extra))} beside the nodes. k3s rewrites that key, and may drop such lines.`,
  ].filter(isPresent);
  return evidence.length > 0 ? { evidence, hosts: entriesWithout([...inline, ...extra], []) } : undefined;
}

function extraNodeHosts(text: string, nodes: readonly KubeNode[]): HostEntry[] {
  if (nodes.length === 0) return [];
  const own = nodes
    .flatMap((node) => [
      node.metadata.name,
      labelOf(node, "kubernetes.io/hostname"),
      annotationOf(node, "k3s.io/hostname"),
    ])
    .map((name) => name?.toLowerCase());
  return parseHosts(text).entries.map(({ address, names }) => ({
    address,
    names: names.filter((name) => !own.includes(name)),
  }));
}
