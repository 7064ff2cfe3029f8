import type { LogRequest } from "@/lib/cluster/source";

/** Raise it only together with a migration in the reader: every earlier snapshot must go on opening. */
export const FORMAT_VERSION = 2;

export const SNAPSHOT_LIMITS = {
  archiveBytes: 256 * 2 ** 20,
  unpackedBytes: 2 ** 30,
  files: 100_000,
  /** An archive within an archive, as a bundle holds one for each node, and is itself zipped for an upload. */
  nesting: 3,
  /** One dump or file of a snapshot, or all the objects of a bundle. Parsing takes up to five times as much memory. */
  jsonBytes: 192 * 2 ** 20,
  jsonValues: 16_000_000,
  yamlBytes: 64 * 2 ** 20,
} as const;

export const OBJECTS_FILE = "objects.json";
export const INFO_FILE = "snapshot.json";

/** The contents of snapshot.json. */
export interface SnapshotInfo {
  formatVersion?: number;
  /** How many files hold the objects, if more than objects.json does. */
  objectFiles?: number;
  takenAt?: string;
  serverVersion?: { gitVersion?: string };
  /** The kinds of which all that belongs to an addon was collected, in every namespace. */
  kinds?: string[];
  /** The kinds of which every object is held, whoever owns it. */
  wholeKinds?: string[];
  /** Keys of objects that were asked for by name and do not exist. */
  absent?: string[];
  /** For a kind that was collected only in part, the namespaces. */
  namespacesByKind?: Record<string, string[]>;
  /** Keys of objects that were asked for by name and could not be read, so they may exist. */
  unread?: string[];
  /** Never in the file: another collector made it. */
  isBundle?: boolean;
}

export function logPath({ namespace, pod, container, previous }: LogRequest): string {
  return `logs/${namespace}/${pod}/${container}${previous ? ".previous" : ""}.log`;
}

export function configzPath(node: string): string {
  return `nodes/${node}/configz.json`;
}

/** Parts count from 1. */
export function objectsPath(part: number): string {
  return part === 1 ? OBJECTS_FILE : `objects.${part}.json`;
}
