import { fieldEvidence } from "@/lib/diagnose/evidence";
import { patchSpec, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { isTrue } from "@/lib/kube/nodes";

export const helmVersionUnsupported: Rule = {
  code: "helm-version-unsupported",
  stage: "declaration",
  severity: "error",
  title: "helmVersion is not v3",
  meaning:
    "Helm 2 is long gone. The controller, or its job image, refuses any helmVersion but v3, which is also right for Helm 4.",
  remedy: "Remove helmVersion.",
  chart(chart) {
    const { helmVersion } = chart.spec;
    if (
      !chart.isToInstall ||
      !helmVersion ||
      helmVersion === "v3" ||
      (chart.isInstalled && !isTrue(chart.object, "Failed"))
    )
      return;
    return {
      summary: `helmVersion is ${helmVersion}, and only v3 is supported`,
      evidence: [fieldEvidence(chart.object, ["spec", "helmVersion"], `helmVersion: ${helmVersion}`)],
      fixes: [simpleFix("remove-helm-version", "Remove helmVersion", patchSpec(chart, { helmVersion: null }))],
    };
  },
};
