import type { Draft } from "@/lib/change/draft";
import { chartsTouchedBy, startsRun } from "@/lib/change/outcome";
import { concernsChart, isJobRemoval, patchOf, RERUN_MARK, type Write } from "@/lib/change/plan";
import { jobNameOf, sourceTypeOf } from "@/lib/helm/source";
import { Failure, ignoring } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { annotationOf, isUnmanaged } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { type NamespacedName, refOf } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";

/** Whether the chart's install Job is still trying, which it does whatever becomes of the chart. */
export async function hasOpenJob(draft: Draft, chart: HelmChart): Promise<boolean> {
  const job = await draft
    .read("Job", { ...refOf(chart), name: jobNameOf(chart, "install") })
    .catch(ignoring("forbidden"));
  return job !== undefined && !isTrue(job, "Complete") && !isTrue(job, "Failed");
}

export async function planRerun(draft: Draft, name: NamespacedName): Promise<void> {
  const chart = await draft.require("HelmChart", name);
  if (isUnmanaged(chart) || sourceTypeOf(chart) === "none") {
    throw new Failure("refused", `The controller passes over ${name.name}, so it would make no new Job.`, {
      cure: isUnmanaged(chart) ? "Remove the unmanaged annotation first." : "Give the chart a source first.",
    });
  }
  const jobName = { ...name, name: jobNameOf(chart, chart.metadata.deletionTimestamp ? "delete" : "install") };
  const job = await draft.read("Job", jobName);
  await draft.remove("Job", jobName);
  // Without an ownerReference the controller does not notice that the Job is gone.
  if (job && job.metadata.ownerReferences?.length) return;
  if (!chart.metadata.deletionTimestamp && (await startsRun(draft, name))) return;
  const count = String((Number(annotationOf(chart, RERUN_MARK)) || 0) + 1);
  await draft.patch("HelmChart", name, { metadata: { annotations: { [RERUN_MARK]: count } } }, {});
}

/** A change to the spec replaces the Job by itself. Two runs at once could each take the other's work for a failure. */
export async function dropNeedlessRerun(draft: Draft): Promise<void> {
  const removal = draft.writes.find((write) => isJobRemoval(write) && write.ref.name.startsWith("helm-install-"));
  const [chart] = removal ? chartsTouchedBy([removal]) : [];
  if (!chart || !(await startsRun(draft, chart))) return;
  draft.writes = draft.writes.filter((write) => write !== removal);
  // A safer policy stays ahead of an adoption: under the old one, a failed try would delete what was just adopted.
  if (draft.writes.some(({ expectedOwner }) => expectedOwner)) return;
  // Whatever else the run needs, such as a Secret, must be there when it starts. But a new policy keeps its place ahead
  // of what frees the old Job: a new Job that starts a moment too early only waits or tries again.
  const setsPolicy = (write: Write): boolean => getIn(patchOf(write), ["spec", "failurePolicy"]) !== undefined;
  const goesLast = (write: Write): boolean =>
    concernsChart(write, chart) && !(draft.releases(chart) && setsPolicy(write));
  draft.writes = [...draft.writes.filter((write) => !goesLast(write)), ...draft.writes.filter(goesLast)];
}
