import type { FixOffer } from "@/lib/diagnose/fix";
import { RERUN_AFTER_FIX, simpleFix } from "@/lib/diagnose/offers";
import { overridesOf } from "@/lib/diagnose/overrides";
import { crdProvidersOf, dependenceOn } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { unique } from "@/lib/kube/collections";
import { formatPath } from "@/lib/kube/json";
import { groupOf } from "@/lib/kube/kinds";
import { keyOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { type MissingKind, missingKindsOf, onHelmError } from "./helm-error";

/** Charts name the value that adds such an object after its kind, as in `metrics.serviceMonitor.enabled`. */
function switchesFor(chart: ChartSubject, missing: readonly MissingKind[]): FixOffer[] {
  const namesKind = (key: string): boolean =>
    missing.some(({ kind }) => key.toLowerCase().includes(kind.toLowerCase()));
  const paths = overridesOf(chart).flatMap(({ path, value }) =>
    value === true && /^(enabled?|create)$/.test(path.at(-1) ?? "") && namesKind(path.at(-2) ?? "") ? [path] : [],
  );
  const actions = paths.map((path) => ({ type: "value", path, value: false }) as const);
  return paths.length > 0 ? [simpleFix("value", `Turn off ${listOf(paths.map(formatPath), 2)}`, ...actions)] : [];
}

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
    const providers = kinds.flatMap((kind) => crdProvidersOf(chart.world, kind));
    const dependence = dependenceOn(chart, providers, chart.failure()?.at ?? 0);
    const summary = `The cluster has no CRD for ${listOf(kinds, 3)}`;
    if (dependence.blockedBy) {
      const text = `${dependence.blockedBy.name} provides it. Fix that, and this follows by itself.`;
      return { summary, ...dependence, steps: [{ text }] };
    }
    if (/current release manifest|for delete/.test(input)) {
      const text = `The installed release holds such an object, and Helm must read that first, so changing the chart or its values does not help. Install the CRD again, in the version ${missing[0]?.apiVersion}.`;
      return { summary: `${summary}, which the stored release holds`, ...dependence, steps: [{ text }] };
    }
    const switches = switchesFor(chart, missing);
    const [provider] = providers;
    const text = !provider
      ? `Install the chart that provides the CRDs of ${listOf(unique(missing.map(({ apiVersion }) => groupOf(apiVersion))))}. This one then installs at its next try.`
      : keyOf(provider) === keyOf(chart.ref)
        ? "The chart uses a kind that it should install itself. Turn on the value that installs its CRDs; if they are templates, install once without these objects, since Helm checks every kind before it creates anything."
        : `${provider.name} is installed, but without ${missing[0]?.kind} in the version ${missing[0]?.apiVersion}. Turn on its value that installs the CRDs, or use versions of the two charts that agree on the API.`;
    return { summary, ...dependence, steps: [{ text }], fixes: [...switches, RERUN_AFTER_FIX] };
  }),
};
