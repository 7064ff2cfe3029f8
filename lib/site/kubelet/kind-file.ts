import { isPresent } from "@/lib/kube/collections";
import { getIn, isMap, nest, type Path } from "@/lib/kube/json";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import type { Json, JsonMap } from "@/lib/kube/types";
import { textAt } from "@/lib/manifest/objects";
import { listAt } from "@/lib/site/list-at";
import { spanOf } from "@/lib/yaml/locate";
import { parseYaml, type Position, positionAt, type ParseError } from "@/lib/yaml/parse";
import { type Declaration, declareFlags, declareSettings } from "./declaration";

/** One document of a merge patch, or one operation of a JSON 6902 patch. */
export interface KindPatch {
  /** The kind of kubeadm document that it changes. */
  kind: string;
  /** The change, as a merge patch. */
  change: JsonMap;
  /** It adds the items of its list to those that are there. */
  appends?: boolean;
  /** Where it names its kind. */
  path: Path;
  inner?: Position;
  problem?: ParseError;
}

export interface KindNode {
  /** What kind puts after the cluster's name: `control-plane`, `worker2`. */
  suffix: string;
  /** Every node but the first control plane runs `kubeadm join`. */
  joins: boolean;
  patches: KindPatch[];
}

export interface KindCluster {
  name: string;
  patches: KindPatch[];
  nodes: KindNode[];
}

export const JOIN_IGNORES_PATCH =
  "A joining node takes the cluster's KubeletConfiguration, and ignores a patch of its own.";

export function isKindCluster(value: unknown): value is JsonMap {
  return textAt(value, "kind") === "Cluster" && /^kind\.(?:x-k8s|sigs\.k8s)\.io\//.test(textAt(value, "apiVersion"));
}

export function readKindCluster(file: JsonMap): KindCluster {
  const listed = listAt(file, "nodes");
  const counts = new Map<string, number>();
  const nodes = (listed.length > 0 ? listed : [{}]).map((node, i) => {
    const role = textAt(node, "role") || "control-plane";
    const count = (counts.get(role) ?? 0) + 1;
    counts.set(role, count);
    const suffix = count > 1 ? `${role}${count}` : role;
    return { suffix, joins: suffix !== "control-plane", patches: patchesAt(file, ["nodes", i]) };
  });
  return { name: textAt(file, "name") || "kind", patches: patchesAt(file, []), nodes };
}

function patchesAt(file: JsonMap, owner: Path): KindPatch[] {
  const pathsOf = (key: string): Path[] => listAt(file, ...owner, key).map((_, i) => [...owner, key, i]);
  return [
    ...pathsOf("kubeadmConfigPatches").flatMap((path) => mergePatches(textAt(file, ...path), path)),
    ...["kubeadmConfigPatchesJSON6902", "kubeadmConfigPatchesJson6902"]
      .flatMap(pathsOf)
      .flatMap((path) => jsonPatches(file, path)),
  ];
}

function mergePatches(source: string, path: Path): KindPatch[] {
  const { text, documents, problem } = parseYaml(source);
  if (problem) return [{ kind: "", change: {}, path, problem }];
  return documents.flatMap(({ document, value }) => {
    const inner = positionAt(text, spanOf(document, ["kind"]).from);
    return isMap(value) ? { kind: textAt(value, "kind"), change: value, path, inner } : [];
  });
}

function jsonPatches(file: JsonMap, at: Path): KindPatch[] {
  const { documents, problem } = parseYaml(textAt(file, ...at, "patch"));
  if (problem) return [{ kind: "", change: {}, path: [...at, "patch"], problem }];
  const target = { kind: textAt(file, ...at, "kind"), path: [...at, "kind"] };
  const changes = listAt(documents[0]?.value).flatMap((operation) => changeOf(operation) ?? []);
  return changes.length > 0 ? changes.map((change) => ({ ...target, ...change })) : [{ ...target, change: {} }];
}

/** Undefined for an operation whose result depends on the document that kind generates. */
function changeOf(operation: Json): Pick<KindPatch, "change" | "appends"> | undefined {
  const op = textAt(operation, "op");
  const steps = textAt(operation, "path")
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const isIndex = (step: string): boolean => /^(?:-|\d+)$/.test(step);
  const appends = isIndex(steps.at(-1) ?? "");
  const keys = appends ? steps.slice(0, -1) : steps;
  if (!["add", "replace", ...(appends ? [] : ["remove"])].includes(op) || keys.some(isIndex) || keys.length > 20)
    return undefined;
  const value = op === "remove" ? null : (getIn(operation, ["value"]) ?? null);
  const change = nest(keys, appends ? [value] : value);
  return isMap(change) ? { change, appends } : undefined;
}

/** `kind create cluster --name` overrides the file's name, so only the end of a node's name is sure. */
export function kindNodeOf({ nodes }: KindCluster, nodeName: string): KindNode | undefined {
  return nodes.find(({ suffix }) => nodeName.endsWith(`-${suffix}`));
}

export function kubeletSettingsOf(patches: readonly KindPatch[]): Declaration[] {
  const own = patches.filter(({ kind }) => kind === "KubeletConfiguration");
  const merged = own.reduce<JsonMap>(
    (result, { change, appends }) => (appends ? result : applyMergePatch(result, change)),
    {},
  );
  const appended = own.filter(({ appends }) => appends).flatMap(({ change }) => declareSettings(change, "kind"));
  return [...declareSettings(merged, "kind"), ...appended.map((one) => ({ ...one, appends: true }))];
}

/** What reaches every node: the first control plane uploads its configuration, and the others download it. */
export function sharedKubeletSettingsOf(cluster: KindCluster): Declaration[] {
  return kubeletSettingsOf([...cluster.patches, ...(cluster.nodes.find(({ joins }) => !joins)?.patches ?? [])]);
}

function flagsOf(patches: readonly KindPatch[], kind: string): Declaration[] {
  const flags = patches
    .filter((patch) => patch.kind === kind)
    .flatMap(({ change }): [string, Json][] => {
      const args = getIn(change, ["nodeRegistration", "kubeletExtraArgs"]);
      if (Array.isArray(args)) return args.map((arg) => [textAt(arg, "name"), getIn(arg, ["value"]) ?? ""]);
      return Object.entries(isMap(args) ? args : {});
    });
  // A later patch replaces an earlier one's flag, and a file may give both shapes of the same patch.
  const last = [...new Map(flags)].map(
    ([name, value]) => name !== "" && value !== null && ([name, String(value)] as const),
  );
  return declareFlags(last.filter(isPresent), "kind");
}

export function kindDeclarationsOf(cluster: KindCluster, node: KindNode): Declaration[] {
  const [used, unused] = node.joins
    ? ["JoinConfiguration", "InitConfiguration"]
    : ["InitConfiguration", "JoinConfiguration"];
  const ignored = (all: Declaration[], ignoredBecause: string): Declaration[] =>
    all.map((one) => ({ ...one, ignoredBecause }));
  return [
    ...sharedKubeletSettingsOf(cluster),
    ...ignored(node.joins ? kubeletSettingsOf(node.patches) : [], JOIN_IGNORES_PATCH),
    ...ignored(flagsOf(node.patches, unused), `This node reads its ${used}, not its ${unused}.`),
    ...flagsOf([...cluster.patches, ...node.patches], used),
  ];
}
