import type { Dump } from "@/lib/cluster/snapshot/dump";
import type { SnapshotInfo } from "@/lib/cluster/snapshot/layout";
import { bytesOf, type Entry, type Tree } from "@/lib/cluster/snapshot/unpack";
import type { LogRequest } from "@/lib/cluster/source";
import type { Server } from "@/lib/kube/server";
import type { JsonMap } from "@/lib/kube/types";
import { decodeText } from "@/lib/yaml/decode";

/** What every reader makes of its layout. */
export interface SavedCluster extends Dump {
  /** What was collected. Without it, that is inferred from the objects. */
  info?: SnapshotInfo;
  servers?: Server[];
  /** What the user should know about this source, as sentences. */
  notes?: string[];
  logOf(request: LogRequest): Entry | undefined;
  /** Undoes what the collector did to a line of a log. */
  plainLine?: (line: string) => string;
  configzOf?(node: string): JsonMap | undefined;
}

export function textOf(entry: Entry): string {
  return decodeText(bytesOf(entry));
}

/** The files whose paths match, each with what the pattern captured. */
export function matchesIn(tree: Tree, pattern: RegExp): { entry: Entry; parts: string[] }[] {
  return [...tree].flatMap(([path, entry]) => {
    const match = pattern.exec(path);
    return match ? [{ entry, parts: match.slice(1) }] : [];
  });
}

export function under(tree: Tree, prefix: string): Tree {
  return new Map(
    [...tree].flatMap(([path, entry]) => (path.startsWith(prefix) ? [[path.slice(prefix.length), entry]] : [])),
  );
}
