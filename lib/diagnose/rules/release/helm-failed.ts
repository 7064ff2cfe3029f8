import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import { abortSteps, RERUN_FIX, restoreFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { crashOf, failedRevisionOf } from "@/lib/diagnose/subjects/helm-failure";
import { isPresent } from "@/lib/kube/collections";
import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { firstLineOf } from "@/lib/kube/text";

export const helmFailed: Rule = {
  code: "helm-failed",
  stage: "release",
  severity: "error",
  title: "Helm failed",
  meaning: "Helm stopped with an error that no other rule knows, or its error can no longer be read.",
  remedy: "Read Helm's error and the log around it.",
  chart(chart) {
    const { job, pod } = chart;
    const steps = [
      { text: "Change the chart in the editor, if the error points to it.", tool: "editor" } as const,
      ...abortSteps(chart),
    ];
    const failure = chart.failure();
    if (failure)
      return {
        summary: `Helm failed: ${firstLineOf(failure.message)}`,
        evidence: [failure.evidence],
        steps,
        fixes: [...restoreFixes(chart), RERUN_FIX],
      };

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
          : steps,
      fixes: [RERUN_FIX],
    };
  },
};
