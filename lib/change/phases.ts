import { groupBy } from "@/lib/kube/collections";
import { pathOf } from "@/lib/kube/refs";
import { chartOfWrite, isJobRemoval, operationOf, type Phase, PHASES, type Plan, type Write } from "./plan";

/** The one place where writes are put in order. Within a phase they keep the order in which they were planned. */

export function phaseOf(write: Write): Phase {
  if (write.phase) return write.phase;
  if (operationOf(write) === "delete" && !isJobRemoval(write) && write.ref.kind !== "HelmChartConfig")
    return "clean-up";
  return chartOfWrite(write) ? "trigger" : "prerequisite";
}

/** The writes that are sent together: all of them, or one chart's where each run must end before the next begins. */
export function batchesOf({ writes, isOneAtATime }: Pick<Plan, "writes" | "isOneAtATime">): Write[][] {
  const batchOf = (write: Write): string => (isOneAtATime ? pathOf(chartOfWrite(write) ?? write.ref) : "");
  const rank = (write: Write): number => PHASES.indexOf(phaseOf(write));
  return [...groupBy(writes, batchOf).values()].map((batch) => batch.toSorted((a, b) => rank(a) - rank(b)));
}
