import type { Detection } from "@/lib/diagnose/finding";
import { fieldFix, RERUN_AFTER_FIX, RERUN_FIX } from "@/lib/diagnose/offers";
import { neverReady } from "@/lib/diagnose/reasons/crashes/never-ready";
import { explainPods } from "@/lib/diagnose/reasons/explain";
import type { PodOwner } from "@/lib/diagnose/reasons/troubled-pod";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { hookPodsOf, stubOf } from "@/lib/diagnose/subjects/workloads";
import type { Hook } from "@/lib/helm/release-facts";
import { isPresent, uniqueBy } from "@/lib/kube/collections";
import { onHelmError } from "./helm-error";

const HOOK_FAILED =
  /failed (?:early due to )?((?:pre|post)-(?:install|upgrade|delete|rollback))|((?:pre|post)-(?:install|upgrade|delete|rollback)) hooks? failed|Hook ((?:pre|post)-\w+) \S+ failed|^job \S+ failed: /;

/** A Job leaves the pods of its earlier tries too, which add nothing. */
function ownerOf(chart: ChartSubject, hook: Hook, isOverdue: boolean): PodOwner[] {
  const object = stubOf(hook, chart.release);
  const pods = hookPodsOf(chart.world, object);
  return pods ? [{ subject: chart, role: "hook", object, pods: pods.slice(0, 1), isOverdue }] : [];
}

/** Helm waits out its timeout for a hook that cannot start, and then begins again. The pod tells sooner. */
function detectWhileRunning(chart: ChartSubject): Detection | undefined {
  if (!chart.waitingOn("helm") || !chart.newest?.status.startsWith("pending-")) return undefined;
  const hooks = chart.releaseFacts()?.hooks.filter(({ phase }) => phase === "Running") ?? [];
  // A Job tries again by itself, so one failed pod is not yet a failed hook.
  const owners = hooks
    .flatMap((hook) => ownerOf(chart, hook, false))
    .filter(({ pods }) => pods[0]?.status?.phase !== "Failed");
  const explained = explainPods(owners);
  return (
    explained && {
      ...explained.detection,
      summary: `The hook ${explained.owner.object.metadata.name} cannot finish: ${explained.detection.summary}`,
    }
  );
}

const detectInError = onHelmError(HOOK_FAILED, ({ 1: a, 2: b, 3: c, input }, chart) => {
  const hooks = chart.releaseFacts()?.hooks ?? [];
  const hook = hooks.find(({ phase }) => phase === "Failed") ?? hooks.find(({ phase }) => phase === "Running");
  const isTimeout = /timed out|deadline exceeded/.test(input) && !/status: Failed|BackoffLimitExceeded/.test(input);
  const name = hook?.name ?? /\bjob (\S+) failed/.exec(input)?.[1];
  const summary = ["The", a ?? b ?? c, "hook", name, isTimeout ? "did not finish in time" : "failed"]
    .filter(isPresent)
    .join(" ");
  const detection = hook && explainPods(ownerOf(chart, hook, true))?.detection;
  const needsTime = isTimeout && chart.supports("timeout") && (!detection || detection.reason === neverReady.name);
  const timeoutFix = fieldFix(chart, "Give it more time", {
    id: "timeout",
    label: "Timeout",
    input: "text",
    suggestion: "15m",
  });
  const rerun = detection ? RERUN_AFTER_FIX : RERUN_FIX;
  return {
    ...detection,
    summary: detection ? `${summary}: ${detection.summary}` : summary,
    fixes: uniqueBy([...(needsTime ? [timeoutFix] : []), ...(detection?.fixes ?? []), rerun], ({ id }) => id),
  };
});

export const hookFailed: Rule = {
  code: "hook-failed",
  stage: "apply",
  severity: "error",
  title: "A hook of the chart failed",
  meaning:
    "A chart can run Jobs of its own before or after an install, such as a database migration. One failed, or took longer than Helm's timeout.",
  remedy: "Fix what the hook's pod reports. If it only needs more time, raise timeout.",
  chart: (chart) => detectInError(chart) ?? detectWhileRunning(chart),
};
