import { fieldEvidence } from "@/lib/diagnose/evidence";
import { patchSpec, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { isTrue } from "@/lib/kube/nodes";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

export const helmVersionUnsupported: Rule = {
  code: "helm-version-unsupported",
  stage: "declaration",
  severity: "error",
  title: "helmVersion is not v3",
  meaning:
    "Helm 2 is long gone. The controller, or its job image, refuses any helmVersion but v3, which is also right for Helm 4.",
  remedy: "Remove helmVersion.",
  chart(chart) {
    const fault = chart.isToInstall && SPEC_CHECKS["helm-version-unsupported"](chart.object);
    if (!fault || (chart.isInstalled && !isTrue(chart.object, "Failed"))) return;
    return {
      summary: fault.summary,
      evidence: [fieldEvidence(chart.object, fault.path, `helmVersion: ${chart.spec.helmVersion}`)],
      fixes: [simpleFix("remove-helm-version", "Remove helmVersion", patchSpec(chart, { helmVersion: null }))],
    };
  },
};
