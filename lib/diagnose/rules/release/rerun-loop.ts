import { fieldEvidence } from "@/lib/diagnose/evidence";
import { jobImageFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { formatAge } from "@/lib/kube/time";

export const rerunLoop: Rule = {
  code: "rerun-loop",
  stage: "release",
  severity: "error",
  title: "The release is upgraded again and again",
  meaning:
    "Newer controllers replace a finished Job until the release is deployed and carries the hash of its settings. An older job image never writes that hash, and under retry a failing upgrade never deploys.",
  remedy: "Remove an old jobImage, or mend what makes the upgrade fail.",
  followsCause: true,
  chart(chart, earlier) {
    const loop = chart.loop();
    const [newest, oldest] = [loop?.[0], loop?.at(-1)];
    if (!loop || !newest || !oldest) return;
    const image = chart.spec.jobImage;
    const isFailing = earlier.length > 0 && loop.some(({ status }) => status === "failed");
    const isOld = image && !isFailing && !chart.controller().labelsRelease;
    return {
      summary: isOld
        ? "Upgraded over and over: its job image is older than the controller expects"
        : "Upgraded over and over, with no change to the chart",
      evidence: [
        {
          source: `Release ${chart.release.name}`,
          text: `${loop.length} revisions in ${formatAge(newest.createdAt - oldest.createdAt)}, up to revision ${newest.number}.`,
        },
        ...(image ? [fieldEvidence(chart.object, ["spec", "jobImage"], `jobImage: ${image}`)] : []),
      ],
      steps: [
        isFailing
          ? { text: "Mend the cause above, and the loop ends." }
          : { text: "See which image the controller expects.", tool: "job-images" },
      ],
      fixes: isFailing ? [] : jobImageFixes(chart).reverse(),
    };
  },
};
