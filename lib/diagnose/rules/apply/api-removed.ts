import { archiveFix, sourceFix, versionFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { unique } from "@/lib/kube/collections";
import { listOf, sh } from "@/lib/kube/text";
import { missingKindsOf, onHelmError } from "./helm-error";

export const apiRemoved: Rule = {
  code: "api-removed",
  stage: "apply",
  severity: "error",
  title: "The chart uses an API that Kubernetes has removed",
  meaning:
    "Kubernetes drops old API versions over time. The chart, or the release that an older version of it stored, still uses one.",
  remedy: "Use a newer chart. If the stored release holds the old API, rewrite it with the mapkubeapis plugin.",
  chart: onHelmError(/no matches for kind/, ({ input }, chart) => {
    const kinds = unique(
      missingKindsOf(input)
        .filter(({ isBuiltIn }) => isBuiltIn)
        .map(({ kind, apiVersion }) => `${apiVersion} ${kind}`),
    );
    if (kinds.length === 0) return undefined;
    if (!/current release manifest|for delete/.test(input)) {
      const fixes = versionFixes(chart);
      const isNewest = fixes.length > 0 && !chart.spec.version;
      return {
        summary: `The chart uses ${listOf(kinds, 3)}, which this Kubernetes does not serve`,
        steps: isNewest
          ? [
              {
                text: "With no version named, this is the newest chart there. Look for the repository that it moved to.",
              },
            ]
          : [],
        fixes: [...(fixes.length > 0 ? fixes : [archiveFix(chart)]), ...(isNewest ? [sourceFix(chart)] : [])],
      };
    }
    return {
      summary: `The stored release holds ${listOf(kinds, 3)}, which this Kubernetes no longer serves`,
      steps: [
        {
          text: "A newer chart alone does not help: Helm must read the stored release first. Rewrite that with the mapkubeapis plugin.",
          command: sh`helm mapkubeapis ${chart.release.name} --namespace ${chart.release.namespace}`,
        },
      ],
    };
  }),
};
