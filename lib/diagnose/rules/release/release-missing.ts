import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { pathOf } from "@/lib/kube/refs";

export const releaseMissing: Rule = {
  code: "release-missing",
  stage: "release",
  severity: "error",
  title: "The Job finished, but there is no release",
  meaning:
    "A Completed Job proves nothing by itself. The release was uninstalled by hand afterwards, or the Job ended without doing its work.",
  remedy: "Run the Job again.",
  chart(chart) {
    const { job, newest, release } = chart;
    if (!job || !chart.overdueOn("release") || (newest && newest.status !== "uninstalled")) return;
    const log = chart.log();
    return {
      summary: `The Job finished, but no release ${pathOf(release)} is installed`,
      evidence: [
        statusEvidence(job, `Completed at ${job.status?.completionTime}.`),
        ...(log?.tail ? [logEvidence(log.location, log.tail)] : []),
      ],
      fixes: [RERUN_FIX],
    };
  },
};
