import { statusEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { jobEventsOf, lastExitOf, runsCompletedSince } from "@/lib/diagnose/subjects/run";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt, eventTime, SECOND } from "@/lib/kube/time";

const FIRST_JOB_WITHIN = 20 * SECOND;
const REPLACED_WITHIN = 10 * SECOND;
const UNINSTALLED = /^Uninstalling \S+ helm(_v3)? chart/m;

function isEdited({ object, editedAt }: ChartSubject): boolean {
  return (object.metadata.generation ?? 1) > 1 || editedAt - createdAt(object) >= FIRST_JOB_WITHIN;
}

/** How long an earlier Job stayed once complete. One can complete though Helm failed, but is then replaced at once. */
function longestRestOf({ world, object, job }: ChartSubject): number {
  if (!job) return 0;
  const events = jobEventsOf(world.view, object);
  const timesOf = (reason: string): number[] => events.filter((one) => one.reason === reason).map(eventTime);
  const starts = [...timesOf("SuccessfulCreate"), createdAt(job)];
  const ends = timesOf("Completed").filter((end) => end >= createdAt(object) && end <= createdAt(job));
  return Math.max(0, ...ends.map((end) => Math.min(...starts.filter((start) => start >= end)) - end));
}

/** A release made by hand, or objects that it adopted, were there before the chart. */
function heldOlderObjects(chart: ChartSubject): boolean {
  const { world, object, release } = chart;
  const claims = (chart.releaseFacts()?.objects ?? [])
    .filter(({ kind }) => kind === "PersistentVolumeClaim")
    .map(({ kind, name, namespace = release.namespace }) => ({ kind, name, namespace }));
  return [...chart.workloads().map(refOf), ...claims].some((ref) =>
    world.view.find("Event", INDEX.about(ref)).some((one) => eventTime(one) < createdAt(object)),
  );
}

function isLossProven(chart: ChartSubject): boolean {
  return heldOlderObjects(chart) || longestRestOf(chart) >= (isEdited(chart) ? REPLACED_WITHIN : PATIENCE);
}

/** Whether every Job so far has been a try at the first install. */
function isFirstInstall(chart: ChartSubject): boolean {
  const { object, job, world, editedAt } = chart;
  if (!job) return false;
  const isEarly = (time: number): boolean => time - createdAt(object) < FIRST_JOB_WITHIN;
  if (
    isEarly(Math.max(createdAt(job), editedAt)) &&
    runsCompletedSince(world.view, object, 0) <= Number(chart.isJobComplete)
  )
    return true;
  // Events expire, and then only a Job that came soon after the chart tells.
  const isAllSeen =
    createdAt(job) - createdAt(object) < PATIENCE || jobEventsOf(world.view, object).map(eventTime).some(isEarly);
  return isAllSeen && !isEdited(chart) && longestRestOf(chart) < REPLACED_WITHIN;
}

/** A first install that fails is uninstalled too. It can also have found a release made by hand, or taken objects over. */
function hadNothingToLose(chart: ChartSubject): boolean {
  const { object, job, world, spec } = chart;
  const declaredAt = createdAt(object);
  if (!job || !isFirstInstall(chart) || spec.takeOwnership || heldOlderObjects(chart)) return false;
  if (!chart.isInstalled) return true;
  const nodes = world.view.list("Node");
  const isFirstBoot = nodes.length > 0 && nodes.every((node) => createdAt(node) > declaredAt - PATIENCE);
  if (isFirstBoot) return true;
  const name = { namespace: "", name: chart.release.namespace };
  const namespace = world.peek({ type: "object", kind: "Namespace", name, version: `${job.metadata.uid}` });
  return (
    namespace.status === "ready" && !!namespace.value && createdAt(namespace.value) > declaredAt - FIRST_JOB_WITHIN
  );
}

export const releaseReinstalled: Rule = {
  code: "release-reinstalled",
  stage: "release",
  severity: "warning",
  title: "A run uninstalled the release",
  meaning:
    "Under the default policy, reinstall, a run that finds a failed release uninstalls it first. Whatever the release held was deleted and made again, volumes included, and its history starts over.",
  remedy: "Check its data, and choose a safer failurePolicy.",
  chart(chart) {
    const { pod, isInstalled } = chart;
    const message = lastExitOf(pod)?.message ?? "";
    if (!pod || !chart.isToInstall || !UNINSTALLED.test(message) || hadNothingToLose(chart)) return;
    const text = isInstalled
      ? "Check that its data is intact. This warning goes with the chart's next run."
      : isLossProven(chart)
        ? "What it held is gone, volumes included. Fixing the cause installs it empty, so restore its data from a backup then."
        : "Nothing shows whether it had ever been deployed. If it had, or had adopted volumes, their data went with it and needs a backup once the cause is fixed. If not, nothing was lost.";
    return {
      summary: isInstalled
        ? "The last run found the release failed, uninstalled it, and installed it anew"
        : "The release failed and was uninstalled, and installing it anew has not succeeded",
      evidence: [statusEvidence(pod, message.trim())],
      steps: [{ text }],
      fixes:
        chart.nextRun().onFailure === "reinstall"
          ? [simpleFix("safer-policy", "Choose a safer policy", { type: "policy" })]
          : [],
    };
  },
};
