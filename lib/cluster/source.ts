import type { FailureInfo } from "@/lib/kube/failure";
import type { Kind, KindTypes } from "@/lib/kube/kinds";
import type { ApiRef, NamespacedName } from "@/lib/kube/refs";
import type { ClusterState } from "@/lib/kube/state";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import type { KubeClient } from "./client";
import type { Selection } from "./list";
import type { Servers } from "./server-files/servers";

export interface SourceStatus {
  /** `stale`: data was had, and is no longer kept current. `failed`: none was had. */
  phase: "connecting" | "live" | "stale" | "failed" | "snapshot";
  /** When the data was last known to be current; for a snapshot, when it was taken. */
  asOf?: number;
  /** How far the cluster's clock is ahead of this machine's. */
  clockOffset?: number;
  failure?: FailureInfo;
  /** What could not be read, as sentences. */
  hidden: string[];
  serverVersion?: string;
  /** The kubeconfig has come to name another address or authority since Refloat connected. */
  serverChange?: { to: string; at: number };
  /** Objects of a snapshot that were too damaged to read. */
  skipped?: number;
}

export interface LogRequest {
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
}

/** The kubelet rotates a log at 10 MiB by default. Of a longer one, the end is kept. */
export const MAX_LOG_BYTES = 16 * 2 ** 20;
/** A line costs memory however short it is. */
export const MAX_LOG_LINES = 250_000;

/** How much of an application's log a verdict reads, and a snapshot keeps. */
export const APP_LOG_LINES = 200;

/** A live cluster or a snapshot. Reads reject with a Failure; objects come back whole and unmasked. */
export interface Source {
  /** The context's name, or the snapshot's. */
  readonly name: string;
  readonly state: ClusterState;
  /** Only a live cluster has one, and so only it can be written to. */
  readonly client?: KubeClient;
  /** Only with `--server-files`. */
  readonly servers?: Servers;
  /** Objects that a dump does not hold, but that its pods show to exist. No list has them. */
  readonly inferred?: KubeObject[];
  /** The cluster's time, which this machine's clock need not share. */
  now(): number;
  status(): SourceStatus;
  /** Resolves once the first read has succeeded or failed. */
  ready(): Promise<void>;
  /** More namespaces to try, for a user who may not list across the cluster. */
  lookIn?(namespaces: string[]): void;
  /** Returns the way to stop. */
  onStatus(listener: () => void): () => void;
  /** Undefined if the object does not exist. */
  get<K extends Kind>(kind: K, name: NamespacedName): Promise<KindTypes[K] | undefined>;
  /** An object of any kind, such as one that a release holds. Undefined only if it is known not to exist. */
  getObject(ref: ApiRef): Promise<KubeObject | undefined>;
  list<K extends Kind>(kind: K, selection?: Selection): Promise<KindTypes[K][]>;
  readLog(request: LogRequest, options?: { follow?: boolean; signal?: AbortSignal }): AsyncIterable<string[]>;
  readConfigz(node: string): Promise<JsonMap>;
  close(): void;
}
