import { statusEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { lastExitOf, runsCompletedSince } from "@/lib/diagnose/subjects/run";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt, eventTime, SECOND } from "@/lib/kube/time";

const FIRST_JOB_WITHIN = 20 * SECOND;
const UNINSTALLED = /^Uninstalling \S+ helm(_v3)? chart/m;

/** A first install that fails is uninstalled too. The chart's first Job can also have found a release made by hand. */
function hadNothingToLose(chart: ChartSubject): boolean {
  const { object, job, world, editedAt } = chart;
  const declaredAt = createdAt(object);
  const isFirstJob =
    job &&
    Math.max(createdAt(job), editedAt) - declaredAt < FIRST_JOB_WITHIN &&
    runsCompletedSince(world.view, object, 0) <= Number(chart.isJobComplete);
  if (!isFirstJob) return false;
  const hasOlderEvents = chart
    .workloads()
    .some((workload) =>
      world.view.find("Event", INDEX.about(refOf(workload))).some((one) => eventTime(one) < declaredAt),
    );
  if (hasOlderEvents) return false;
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
      : "What it held is gone, volumes included. Fixing the cause installs it empty, so restore its data from a backup then.";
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
