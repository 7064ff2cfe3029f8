import { parseDump } from "@/lib/cluster/snapshot/dump";
import { SNAPSHOT_LIMITS, type SnapshotInfo } from "@/lib/cluster/snapshot/layout";
import { assertWithin, type Entry } from "@/lib/cluster/snapshot/unpack";
import { unique } from "@/lib/kube/collections";
import { isFailure } from "@/lib/kube/failure";
import { type Kind, resourceOf } from "@/lib/kube/kinds";
import { countOf } from "@/lib/kube/text";
import type { KubeObject } from "@/lib/kube/types";
import { type SavedCluster, textOf } from "./saved-cluster";

/** All of one kind in one namespace, as a collector saved it. */
export interface SavedList {
  kind: Kind;
  /** Empty for a kind that has none. */
  namespace: string;
  /** Absent where the collector looked and found none. */
  entry?: Entry;
}

const BUILT_IN_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

/** Undefined if the collector was confined to some, and so listed only those. */
function allNamespacesIn(objects: readonly KubeObject[]): string[] | undefined {
  const names = objects.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata.name);
  return BUILT_IN_NAMESPACES.every((name) => names.includes(name)) ? names : undefined;
}

/** A kind is whole if it was read in every namespace that the cluster has. */
export function infoOf(lists: readonly SavedList[], objects: readonly KubeObject[]): SnapshotInfo {
  const all = allNamespacesIn(objects);
  const kinds: Kind[] = [];
  const namespacesByKind: Record<string, string[]> = {};
  for (const kind of unique(lists.map((list) => list.kind))) {
    const read = lists.filter((list) => list.kind === kind).map(({ namespace }) => namespace);
    const isWhole = resourceOf(kind).namespaced
      ? all?.every((name) => read.includes(name))
      : kind !== "Namespace" || all;
    if (isWhole) kinds.push(kind);
    else if (resourceOf(kind).namespaced) namespacesByKind[kind] = read;
  }
  return { kinds, namespacesByKind, isBundle: true };
}

/** A file that does not parse counts as not collected, and the others are still read. */
export function readLists(
  lists: readonly SavedList[],
  name: string,
  repair = (text: string): string => text,
): Required<Pick<SavedCluster, "objects" | "skipped" | "info" | "notes">> {
  const size = lists.reduce((sum, { entry }) => sum + (entry?.size ?? 0), 0);
  assertWithin({ name: `The size of the objects in ${name}`, size }, SNAPSHOT_LIMITS.jsonBytes);
  const faults: string[] = [];
  const read = lists.flatMap((list) => {
    const { kind, apiVersion } = resourceOf(list.kind);
    if (!list.entry) return [{ list, objects: [], skipped: 0 }];
    try {
      return [{ list, ...parseDump(repair(textOf(list.entry)), list.entry.name, { apiVersion, kind }) }];
    } catch (error) {
      if (!isFailure(error)) throw error;
      faults.push(error.message);
      return [];
    }
  });
  const objects = read.flatMap((one) => one.objects);
  return {
    objects,
    skipped: read.reduce((sum, { skipped }) => sum + skipped, 0),
    info: infoOf(
      read.map(({ list }) => list),
      objects,
    ),
    notes: faults.length > 0 ? [`${countOf(faults.length, "file")} could not be read. ${faults[0]}`] : [],
  };
}

/** Drops the time that `kubectl logs --timestamps` puts before a line. */
export function withoutTimestamp(line: string): string {
  return line.replace(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}(Z|[+-]\d\d:\d\d) /, "");
}
