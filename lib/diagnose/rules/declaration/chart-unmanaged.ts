import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { annotationOf, isUnmanaged, MARKS } from "@/lib/kube/marks";

export const chartUnmanaged: Rule = {
  code: "chart-unmanaged",
  stage: "declaration",
  severity: "warning",
  title: "The chart is marked unmanaged",
  meaning:
    'While the unmanaged annotation is present, with any value, even "false", helm-controller does not install, upgrade or uninstall this chart.',
  remedy: "Remove the annotation, if the chart should be managed.",
  chart: ({ object, ref }) =>
    isUnmanaged(object) && {
      summary: "Marked unmanaged, so edits to it have no effect",
      evidence: [
        fieldEvidence(
          object,
          ["metadata", "annotations", MARKS.unmanaged],
          `${MARKS.unmanaged}: "${annotationOf(object, MARKS.unmanaged)}"`,
        ),
      ],
      fixes: [
        simpleFix("manage", "Remove the annotation", {
          type: "patch",
          object: ref,
          patch: { metadata: { annotations: { [MARKS.unmanaged]: null } } },
        }),
      ],
    },
};
