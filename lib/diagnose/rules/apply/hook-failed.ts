import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { fieldFix, RERUN_FIX, valueFix } from "@/lib/diagnose/offers";
import { isUnscheduled, schedulerMessageOf } from "@/lib/diagnose/placement";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { attemptsOf } from "@/lib/diagnose/subjects/run";
import { podFailureOf } from "@/lib/diagnose/subjects/workloads";
import { hookPodsWant } from "@/lib/diagnose/wants";
import { isPresent } from "@/lib/kube/collections";
import { createdAt } from "@/lib/kube/time";
import type { Pod } from "@/lib/kube/types";
import { onHelmError } from "./helm-error";

const HOOK_FAILED =
  /failed (?:early due to )?((?:pre|post)-(?:install|upgrade|delete|rollback))|((?:pre|post)-(?:install|upgrade|delete|rollback)) hooks? failed|Hook ((?:pre|post)-\w+) \S+ failed|^job \S+ failed: /;

/** What the hook's own pod has to say, if it is still there. */
function hookEvidenceOf(chart: ChartSubject, kind: string, name: string, namespace: string): Evidence[] {
  const { world } = chart;
  const pods: Pod[] = [world.fetch(hookPodsWant({ kind, name, namespace }, chart.newest))].flat().filter(isPresent);
  const pod = pods.toSorted((a, b) => createdAt(b) - createdAt(a))[0];
  if (!pod) return [];
  const failure = podFailureOf(world, pod)?.evidence;
  const statuses = pod.status?.containerStatuses ?? [];
  const container = statuses.find(({ state }) => state?.terminated?.exitCode) ?? statuses[0];
  const [attempt] = container ? attemptsOf(pod, container) : [];
  const tail = attempt && world.fetch({ type: "log", log: attempt.log, version: attempt.version })?.tail;
  const waiting = isUnscheduled(pod) ? schedulerMessageOf(pod) : undefined;
  return [failure, waiting && statusEvidence(pod, waiting), attempt && tail && logEvidence(attempt.log, tail)].filter(
    isPresent,
  );
}

export const hookFailed: Rule = {
  code: "hook-failed",
  stage: "apply",
  severity: "error",
  title: "A hook of the chart failed",
  meaning:
    "A chart can run Jobs of its own before or after an install, such as a database migration. One failed, or took longer than Helm's timeout.",
  remedy: "Read the hook's log and mend what it reports. If it only needs more time, raise timeout.",
  chart: onHelmError(HOOK_FAILED, ({ 1: a, 2: b, 3: c, input }, chart) => {
    const hooks = chart.releaseFacts()?.hooks ?? [];
    const hook = hooks.find(({ phase }) => phase === "Failed") ?? hooks.find(({ phase }) => phase === "Running");
    const isTimeout = /timed out|deadline exceeded/.test(input) && !/status: Failed|BackoffLimitExceeded/.test(input);
    const timeoutFix = fieldFix(chart, "Give it more time", {
      id: "timeout",
      label: "Timeout",
      input: "text",
      suggestion: "15m",
    });
    return {
      summary: ["The", a ?? b ?? c, "hook", hook?.name, isTimeout ? "did not finish in time" : "failed"]
        .filter(isPresent)
        .join(" "),
      evidence: hook ? hookEvidenceOf(chart, hook.kind, hook.name, hook.namespace ?? chart.release.namespace) : [],
      fixes: [...(isTimeout && chart.supports("timeout") ? [timeoutFix] : []), valueFix(), RERUN_FIX],
    };
  }),
};
