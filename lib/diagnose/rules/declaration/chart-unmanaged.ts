import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

export const chartUnmanaged: Rule = {
  code: "chart-unmanaged",
  stage: "declaration",
  severity: "warning",
  title: "The chart is marked unmanaged",
  meaning:
    'While the unmanaged annotation is present, with any value, even "false", helm-controller does not install, upgrade or uninstall this chart.',
  remedy: "Remove the annotation, if the chart should be managed.",
  chart({ object, ref }) {
    const fault = SPEC_CHECKS["chart-unmanaged"](object);
    if (!fault) return;
    return {
      summary: fault.summary,
      evidence: [fieldEvidence(object, fault.path, `${MARKS.unmanaged}: "${annotationOf(object, MARKS.unmanaged)}"`)],
      fixes: [
        simpleFix("manage", "Remove the annotation", {
          type: "patch",
          object: ref,
          patch: { metadata: { annotations: { [MARKS.unmanaged]: null } } },
        }),
      ],
    };
  },
};
