import { failurePolicyOf } from "@/lib/helm/controller";
import { jobNameOf } from "@/lib/helm/source";
import { getIn } from "@/lib/kube/json";
import { annotationOf } from "@/lib/kube/marks";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import { chartsAffectedBy, declarationsOf, startsRun } from "./declarations";
import type { Draft } from "./draft";
import { forecastOf } from "./forecast";
import type { ChangeRequest } from "./intent";
import { outcomeOf } from "./outcome";
import { concernsChart, patchOf, RERUN_MARK } from "./plan";
import { hasOpenJob } from "./plans/rerun";
import { forceConflicts, setPolicy } from "./policy";
import { adoptedBy } from "./stakes";

/** What every plan gets once its planner is done: the protection that was asked for, and the writes that start its runs. */

/** Whether the policy is made safer, where the user has not said yes or no. */
async function isSaferByDefault(
  draft: Draft,
  chart: NamespacedName,
  { intent, saferPolicy }: ChangeRequest,
): Promise<boolean> {
  const forecast = await forecastOf(draft, chart);
  const [was, now] = [forecast.before, forecast.after].map(({ chart, config }) => failurePolicyOf(chart ?? {}, config));
  // Nothing overrules a policy that the change itself sets, but to take back a failed edit is not to ask for an uninstall.
  const undoesFailure = intent.type === "undo" && saferPolicy === "advised" && forecast.run.action === "reinstall";
  if (was !== now && !undoesFailure) return false;
  if (intent.type === "fix" && forecast.run.action === "abort") {
    draft.notes.push({
      text: "Under abort a failed release is never touched again, so this also sets the failure policy to retry, which keeps it.",
    });
    return true;
  }
  if (saferPolicy === false) return false;
  const adopts = forecast.run.onFailure === "reinstall" && (await adoptedBy(draft, forecast)).length > 0;
  if (!adopts && !undoesFailure && !(saferPolicy === "advised" && (await outcomeOf(draft, chart)).isSaferPolicyAdvised))
    return false;
  draft.saferPolicy = forecast.run.saferPolicy;
  return true;
}

/** Deleting a chart's Job is how it is run again. */
async function runAgain(draft: Draft, name: NamespacedName): Promise<void> {
  const chart = await draft.require("HelmChart", name);
  const isDeleting = Boolean(chart.metadata.deletionTimestamp);
  // A change to the spec replaces the Job by itself, and a second run could take the first one's work for a failure.
  if (!isDeleting && (await startsRun(draft, name))) return;
  const jobName = { ...name, name: jobNameOf(chart, isDeleting ? "delete" : "install") };
  const job = await draft.read("Job", jobName);
  await draft.remove("Job", jobName);
  // Without an ownerReference the controller does not notice that the Job is gone.
  if (job?.metadata.ownerReferences?.length) return;
  const count = String((Number(annotationOf(chart, RERUN_MARK)) || 0) + 1);
  await draft.patch("HelmChart", name, { metadata: { annotations: { [RERUN_MARK]: count } } }, {});
}

/** A new policy goes first, so that nothing else in the plan starts a run under the old one. */
async function protect(draft: Draft, name: NamespacedName): Promise<void> {
  const [before, after] = await declarationsOf(draft, name);
  const [was, now] = [before, after].map(({ chart, config }) => failurePolicyOf(chart ?? {}, config));
  if (!before.chart || was === now || now === "reinstall") return;
  for (const write of draft.writes) {
    if (concernsChart(write, name) && write.after && getIn(patchOf(write), ["spec", "failurePolicy"]))
      write.phase ??= "protect";
  }
  // A Job that is waiting keeps its old policy for as long as the controller is slow or down.
  const isWoken = [...draft.unblocked, ...draft.adopting].some((one) => pathOf(one) === pathOf(name));
  if (isWoken && was === "reinstall" && (await hasOpenJob(draft, before.chart)))
    await draft.remove("Job", { ...name, name: jobNameOf(before.chart, "install") }, "protect");
}

export async function addSafeguards(draft: Draft, request: ChangeRequest): Promise<void> {
  for (const chart of chartsAffectedBy(draft)) {
    if (request.forceConflicts && (await outcomeOf(draft, chart)).canForceConflicts) await forceConflicts(draft, chart);
    const { saferPolicy } = await outcomeOf(draft, chart);
    if (saferPolicy && (request.saferPolicy === true || (await isSaferByDefault(draft, chart, request))))
      await setPolicy(draft, chart, saferPolicy);
    await protect(draft, chart);
  }
  for (const chart of draft.reruns) await runAgain(draft, chart);
}
