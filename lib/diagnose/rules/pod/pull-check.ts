import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection, Step } from "@/lib/diagnose/finding";
import { jobImageFixes } from "@/lib/diagnose/offers";
import { describePull, type PullCause, pullFailureOf } from "@/lib/diagnose/pulls";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";

/** The check that the image rules share: the install pod fails to pull, for this cause. */
export function pullCheck(
  cause: PullCause,
  advice: (image: string, chart: ChartSubject) => Step[],
): (chart: ChartSubject) => Detection | undefined {
  return (chart) => {
    const pull = chart.pod && !chart.isJobComplete ? pullFailureOf(chart.world, chart.pod) : undefined;
    if (pull?.cause !== cause) return undefined;
    return {
      summary: `The ${pull.isSandbox ? "node's pause" : "job"} image cannot be pulled: ${describePull(pull)}`,
      evidence: [
        pull.evidence,
        ...(chart.spec.jobImage && !pull.isSandbox
          ? [fieldEvidence(chart.object, ["spec", "jobImage"], `jobImage: ${chart.spec.jobImage}`)]
          : []),
      ],
      steps: advice(pull.image, chart),
      // No jobImage helps a node that lacks its pause image.
      fixes: pull.isSandbox ? [] : jobImageFixes(chart),
    };
  };
}
