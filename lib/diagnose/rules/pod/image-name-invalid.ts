import { fieldEvidence } from "@/lib/diagnose/evidence";
import { jobImageFixes } from "@/lib/diagnose/offers";
import { pullFailureOf } from "@/lib/diagnose/pulls";
import type { Rule } from "@/lib/diagnose/rule";
import { imageOfJob } from "@/lib/diagnose/subjects/run";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

export const imageNameInvalid: Rule = {
  code: "image-name-invalid",
  stage: "pod",
  severity: "error",
  concernsJobImage: true,
  title: "The job image is not an image name",
  meaning:
    "The controller uses jobImage exactly as written, and no node can pull it. Often it is a placeholder that nothing filled in.",
  remedy: "Correct jobImage, or remove it.",
  chart(chart) {
    const image = chart.spec.jobImage || imageOfJob(chart.job);
    // A server's own default image is held to the same check as the chart's.
    const fault = SPEC_CHECKS["image-name-invalid"]({ ...chart.object, spec: { jobImage: image } });
    if (chart.isIgnored || chart.isInstalled || !fault) return;
    const pull = chart.pod && pullFailureOf(chart.world, chart.pod);
    return {
      summary: `The job image "${image}" is not an image name`,
      evidence: [
        ...(chart.spec.jobImage ? [fieldEvidence(chart.object, fault.path, `jobImage: ${image}`)] : []),
        ...(pull ? [pull.evidence] : []),
      ],
      steps: [{ text: "See which image each chart uses, and why.", tool: "job-images" }],
      fixes: jobImageFixes(chart).reverse(),
    };
  },
};
