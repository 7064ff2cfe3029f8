import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { jobImageFixes } from "@/lib/diagnose/offers";
import { pullFaultOf, pullSteps } from "@/lib/diagnose/pull-advice";
import { describePull, type PullCause, pullFailureOf } from "@/lib/diagnose/pulls";
import { imageNotPulled } from "@/lib/diagnose/reasons/start-up/image-not-pulled";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";

/** The check that the image rules share: the install pod fails to pull, for this cause. */
export function pullCheck(cause: PullCause): (chart: ChartSubject) => Detection | undefined {
  return (chart) => {
    const pull = chart.pod && !chart.isJobComplete ? pullFailureOf(chart.world, chart.pod) : undefined;
    if (pull?.cause !== cause) return undefined;
    const node = chart.world.view.get("Node", { namespace: "", name: chart.pod?.spec?.nodeName ?? "" });
    const { jobImage } = chart.spec;
    return {
      summary: `The ${pull.isSandbox ? "node's pause" : "job"} image cannot be pulled: ${describePull(pull)}`,
      reason: imageNotPulled.name,
      fault: pull.isSandbox || !(jobImage || cause === "not-found") ? pullFaultOf(pull) : undefined,
      evidence: [
        pull.evidence,
        ...(jobImage && !pull.isSandbox
          ? [fieldEvidence(chart.object, ["spec", "jobImage"], `jobImage: ${jobImage}`)]
          : []),
      ],
      steps: pullSteps(chart, pull, node),
      // No jobImage helps a node that lacks its pause image.
      fixes: pull.isSandbox ? [] : jobImageFixes(chart),
    };
  };
}
