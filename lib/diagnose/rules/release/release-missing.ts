import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import { installAnewFix, RERUN_FIX } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { runsCompletedSince } from "@/lib/diagnose/subjects/run";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { recordKindOf } from "@/lib/helm/revisions";
import { pathOf } from "@/lib/kube/refs";

export const releaseMissing: Rule = {
  code: "release-missing",
  stage: "release",
  severity: "error",
  title: "The Job finished, but there is no release",
  meaning:
    "A Completed Job proves nothing by itself. The release was uninstalled by hand afterwards, or the Job ended without doing its work.",
  remedy: "Run the Job again. If the uninstall kept the history, delete that first.",
  chart(chart) {
    const { job, newest, release, world, object } = chart;
    if (!chart.isToInstall || (newest && newest.status !== "uninstalled")) return;
    // Newer controllers replace such a Job at once, so no single one is ever overdue.
    const runs = runsCompletedSince(world.view, object, Math.max(chart.editedAt, world.now - PATIENCE));
    const isRepeating = runs >= 3 && world.canSee(recordKindOf(object), release.namespace);
    if (!isRepeating && !chart.overdueOn("release")) return;
    const log = chart.log();
    return {
      summary: `The Job finished, but no release ${pathOf(release)} is installed`,
      evidence: [
        job && !isRepeating
          ? statusEvidence(job, `Completed at ${job.status?.completionTime}.`)
          : { source: "Events of its Jobs", text: `${runs} Jobs have completed in two minutes.` },
        ...(log?.tail ? [logEvidence(log.location, log.tail)] : []),
      ],
      fixes: [newest ? installAnewFix(RERUN_FIX.id) : RERUN_FIX],
    };
  },
};
