import { fieldEvidence } from "@/lib/diagnose/evidence";
import { patchSpec, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { parseImage } from "@/lib/kube/image";

export const jobImagePinned: Rule = {
  code: "job-image-pinned",
  stage: "declaration",
  severity: "info",
  title: "jobImage fixes the job image's version",
  meaning:
    "Each release of k3s and RKE2 pairs its controller with one klipper-helm. A jobImage stays as it is through an upgrade, and a newer controller can run an older image over and over without end.",
  remedy:
    "Remove jobImage, and reach a private registry through a mirror or system-default-registry. Or change the tag with every upgrade.",
  chart(chart, earlier) {
    const { jobImage } = chart.spec;
    const image = jobImage && parseImage(jobImage);
    const isTold = earlier.some(({ fixes }) => fixes.some(({ id }) => id === "default-image"));
    if (!image || !chart.isToInstall || isTold || !(image.digest || /^v?\d+\.\d+/.test(image.tag ?? ""))) return;
    return {
      summary: `jobImage holds the job image at ${image.tag ?? "one digest"}, which the next controller will have outgrown`,
      evidence: [fieldEvidence(chart.object, ["spec", "jobImage"], `jobImage: ${jobImage}`)],
      steps: [
        { text: "See which image the controller expects, and whether the nodes can pull it.", tool: "job-images" },
      ],
      fixes: [simpleFix("default-image", "Use the cluster's own job image", patchSpec(chart, { jobImage: null }))],
    };
  },
};
