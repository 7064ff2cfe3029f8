import { RERUN_FIX, valueFix } from "@/lib/diagnose/offers";
import { blockerAmong, crdProvidersOf } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import { unique } from "@/lib/kube/collections";
import { groupOf } from "@/lib/kube/kinds";
import { listOf } from "@/lib/kube/text";
import { missingKindsOf, onHelmError } from "./helm-error";

export const crdMissing: Rule = {
  code: "crd-missing",
  stage: "apply",
  severity: "error",
  title: "The chart uses a kind whose CRD is not installed",
  meaning:
    "The chart holds a custom resource, and the cluster does not know its kind. Another chart usually installs the CRD.",
  remedy: "Install the chart that provides the CRD, or turn off the part of this chart that uses it.",
  chart: onHelmError(/no matches for kind/, ({ input }, chart) => {
    const missing = missingKindsOf(input).filter(({ isBuiltIn }) => !isBuiltIn);
    if (missing.length === 0) return undefined;
    const kinds = unique(missing.map(({ kind, apiVersion }) => `${kind}.${groupOf(apiVersion)}`));
    const blocker = blockerAmong(
      chart.world,
      chart.ref,
      kinds.flatMap((kind) => crdProvidersOf(chart.world, kind)),
    )?.ref;
    return {
      summary: `The cluster has no CRD for ${listOf(kinds, 3)}`,
      blockedBy: blocker,
      steps: [
        {
          text: blocker
            ? `${blocker.name} provides it. Mend that, and this follows by itself.`
            : "Install the chart that provides the CRD. This one then installs at its next try.",
        },
      ],
      fixes: blocker ? [] : [{ ...valueFix(), label: "Turn that part off with a value" }, RERUN_FIX],
    };
  }),
};
