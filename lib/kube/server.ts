import type { FailureInfo } from "./failure";
import type { Distribution } from "./nodes";
import type { ApiRef } from "./refs";
import type { KubeObject } from "./types";

/** What was read on a server, as plain data. It is masked as it is read, so no output can leak from it. */

/** What lint says of a file. Its words quote no value. */
export interface FileProblem {
  line: number;
  severity: "error" | "warning" | "info";
  code: string;
  message: string;
  suggestion?: string;
}

/** An object in a manifest file, with the namespace as it is written there: perhaps none. */
export interface DefinedObject extends ApiRef {
  line: number;
}

export interface ServerFile {
  /** Absolute, as the server itself would name it. */
  path: string;
  /** Where it points, if it is a symbolic link. */
  link?: string;
  /** A link to nothing. */
  isDangling?: boolean;
  isFolderLink?: boolean;
  mode?: number;
  modifiedAt?: number;
  /** SHA-256 of its bytes, as in an Addon's `spec.checksum`. */
  checksum?: string;
  /** Masked, with every line in its place. Absent if it was not read. */
  text?: string;
  /** Why a file that the server reads has no text, as a sentence. */
  unread?: string;
  /** The server would take nothing from it. */
  isUnparsable?: boolean;
  /** The same for copies that differ only in comments, layout, and the settings that RKE2 writes into them. */
  digest?: string;
  objects?: DefinedObject[];
  problems?: FileProblem[];
}

export interface FileLocation {
  path: string;
  line?: number;
}

/** One key of the merged configuration, as the flags that the server makes of it. */
export interface Setting {
  key: string;
  values: string[];
  /** Where it was last replaced, and then each place that appends to it. */
  origins: FileLocation[];
}

/** A message of the service's log that concerns addons. Repeats are folded into their last. */
export interface ServerLogLine {
  time: number;
  /** The first of its repeats. */
  since: number;
  level: string;
  message: string;
}

/** It lies in the `ClusterState` under its node's name, but no API server knows it. */
export interface Server extends KubeObject {
  kind: "Server";
  /** How it was reached, as `--server-files` names it. */
  where: string;
  distribution?: Distribution;
  /** Why nothing could be read. */
  failure?: FailureInfo;
  /** Its first read has not ended. */
  isPending?: boolean;
  /** The parts that could not be read, as sentences. */
  gaps: string[];
  manifestsDir?: string;
  /** When an entry last came or went. */
  manifestsChangedAt?: number;
  /** All but the folders under `manifestsDir`, in the server's order. Absent if it could not be listed. */
  manifests?: ServerFile[];
  /** `config.yaml` and its drop-ins, in the order in which they merge. Absent if they could not be listed. */
  configFiles?: ServerFile[];
  /** What they merge to. Absent if one of them could not be read or parsed. */
  config?: Setting[];
  /** Paths in `config.yaml.d` whose ending the server passes over. */
  ignoredDropIns?: string[];
  registries?: ServerFile;
  /** Oldest first. */
  log?: ServerLogLine[];
}

export function serverOf(name: string, where: string, read: Partial<Server> = {}): Server {
  return { apiVersion: "refloat.io/v1", kind: "Server", metadata: { name }, where, gaps: [], ...read };
}

export function filesOfServer({ manifests = [], configFiles = [], registries }: Server): ServerFile[] {
  return [...configFiles, ...(registries ? [registries] : []), ...manifests];
}

export function valuesOf(config: readonly Setting[] | undefined, key: string): string[] {
  return config?.find((setting) => setting.key === key)?.values ?? [];
}

/** Of a key that takes one value, the last counts. */
export function valueOf(config: readonly Setting[] | undefined, key: string): string | undefined {
  return valuesOf(config, key).at(-1) || undefined;
}
