import { MINUTE } from "@/lib/kube/time";
import type { Workload } from "@/lib/kube/types";

/** How long a Job, a node or a mount may take before waiting counts as stuck. */
export const PATIENCE = 2 * MINUTE;
export const DEFAULT_HELM_TIMEOUT = 5 * MINUTE;
/** The kubelet's longest pause between two tries. */
export const MAX_BACK_OFF = 5 * MINUTE;

/** The link of the chain that has not delivered yet. */
export interface Wait {
  on: "file" | "job" | "pod" | "node" | "start" | "helm" | "release" | "workloads" | "api" | "address" | "deletion";
  since: number;
  limit: number;
  /** Completes "Waiting for …". */
  what: string;
  workload?: Workload;
  /** What would tell a slow step from a failed one cannot be read. */
  isBlind?: boolean;
}
