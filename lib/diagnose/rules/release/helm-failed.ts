import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { abortSteps, RERUN_AFTER_FIX, RERUN_FIX, restoreFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { withHelmError } from "@/lib/diagnose/rules/apply/helm-error";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { crashOf, failedRevisionOf } from "@/lib/diagnose/subjects/helm-failure";
import { helmContainerOf } from "@/lib/diagnose/subjects/run";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { isPresent } from "@/lib/kube/collections";
import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { firstLineOf, sh } from "@/lib/kube/text";
import { timeOf } from "@/lib/kube/time";
import { explainKnownError } from "./known-errors";

const STOPPED_BY_POLICY = /^Release status is '\w+' and failure policy is /;

/** Without the records, all that shows is the Job's refusal to touch the release. */
function explainHiddenAbort({ release }: ChartSubject): Pick<Detection, "why" | "steps"> {
  return {
    why: "An earlier run failed, and the failure policy lets no later run try again. That run's error is only in the release's records, which cannot be seen here.",
    steps: [
      {
        text: "Read the error of the failed revision. Fixing its cause alone changes nothing, until the release is rolled back or the policy allows another try.",
        command: sh`helm history ${release.name} --namespace ${release.namespace}`,
      },
    ],
  };
}

export const helmFailed: Rule = {
  code: "helm-failed",
  stage: "release",
  severity: "error",
  title: "Helm failed",
  meaning: "Helm stopped with an error that no other rule knows, or its error can no longer be read.",
  remedy: "Read Helm's error and the log around it.",
  chart(chart) {
    const { job, pod } = chart;
    const step = { text: "Change the chart in the editor, if the error points to it.", tool: "editor" } as const;
    const failure = chart.failure();
    if (failure) {
      const unknown = {
        summary: `Helm failed: ${firstLineOf(failure.message)}`,
        steps: [step],
        fixes: [...restoreFixes(chart), RERUN_AFTER_FIX],
      };
      return withHelmError(chart, failure, explainKnownError(chart, failure.message) ?? unknown);
    }

    const exit = crashOf(chart);
    const gaveUp =
      job && isTrue(job, "Failed") && statusEvidence(job, conditionOf(job, "Failed")?.message ?? "The Job has failed.");
    const crashed =
      pod &&
      exit &&
      statusEvidence(pod, `Exit code ${exit.exitCode} (${exit.reason ?? "Error"}). ${exit.message ?? ""}`.trim());
    const failed = failedRevisionOf(chart);
    const recorded = failed && {
      source: `Release record ${failed.record.name}`,
      text: "status: failed",
    };
    if (!gaveUp && !crashed && !recorded) return;
    // A signal or a reboot ends one try, and says nothing about the next.
    const wasCutOff =
      exit &&
      exit.exitCode > 128 &&
      exit.reason !== "OOMKilled" &&
      (helmContainerOf(pod)?.restartCount ?? 0) <= 1 &&
      chart.world.isWithin(PATIENCE, timeOf(exit.finishedAt));
    const log = chart.log();
    const lastWords = log?.tail?.text.split("\n").at(-1);
    const reason =
      exit?.reason === "OOMKilled"
        ? "it ran out of memory"
        : lastWords
          ? firstLineOf(lastWords)
          : "its error could not be read";
    return {
      summary: `Helm failed: ${reason}`,
      evidence: [log?.tail && logEvidence(log.location, log.tail), crashed, gaveUp, recorded].filter(isPresent),
      steps:
        gaveUp && !pod
          ? [{ text: "The Job gave up, and its pod and log are gone. Run it again to see the error." }]
          : [step, ...abortSteps(chart)],
      awaits: wasCutOff ? "the pod's next try, since Helm was cut off" : undefined,
      fixes: [RERUN_FIX],
      ...(chart.recordsGap && STOPPED_BY_POLICY.test(lastWords ?? "") && explainHiddenAbort(chart)),
    };
  },
};
