import { fieldEvidence } from "@/lib/diagnose/evidence";
import { archiveFix, simpleFix, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { sourceTypeOf } from "@/lib/helm/source";
import { nearest } from "@/lib/kube/nearest";
import { subjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

/** The chart that this one's values were probably meant for. */
function intendedChartOf({ world, ref, spec, layers }: ChartSubject): HelmChart | undefined {
  if (spec.repo || spec.set || layers().length === 0) return undefined;
  const bare = (name: string): string => name.replace(/^rke2-|-(config|values|overrides?|custom)$/g, "");
  return world.view
    .list("HelmChart")
    .find((other) => sourceTypeOf(other) !== "none" && bare(other.metadata.name) === bare(ref.name));
}

export const chartSourceMissing: Rule = {
  code: "chart-source-missing",
  stage: "declaration",
  severity: "error",
  title: "The HelmChart names no chart",
  meaning:
    "A HelmChart needs either chart or chartContent. With neither, helm-controller passes over it in silence: no Job, no Event and no status.",
  remedy: "Add a source. If it only holds values for another chart, make it a HelmChartConfig instead.",
  chart(chart) {
    const fault = chart.isToInstall && SPEC_CHECKS["chart-source-missing"](chart.object);
    if (!fault) return;
    const dropped = (chart.object.facts?.declaredKeys ?? []).filter(
      (key) => !(key in chart.spec) && !/^chart(Content)?$/.test(key),
    );
    const intended = intendedChartOf(chart);
    const target = intended && subjectRef("HelmChart", intended.metadata);
    const hints = dropped.map((key) => ({ key, meant: nearest(key, ["chart", "chartContent"]) }));
    return {
      summary:
        dropped.length > 0
          ? `No chart source: the API server dropped the unknown key ${listOf(dropped)}`
          : fault.summary,
      evidence: [
        fieldEvidence(
          chart.object,
          fault.path,
          `The spec has ${Object.keys(chart.spec).length > 0 ? `only ${listOf(Object.keys(chart.spec), 12)}` : "no fields"}.`,
        ),
        ...hints.map(({ key, meant }) => ({
          source: "The object as it was applied",
          text: `spec.${key} was set, but a HelmChart has no such field.${meant ? ` Did you mean ${meant}?` : ""}`,
        })),
      ],
      steps: [{ text: "Or add the source in the editor.", tool: "editor" }],
      fixes: [
        ...(target
          ? [
              simpleFix("make-config", `Move its values to a HelmChartConfig for ${target.name}`, {
                type: "move-values",
                from: chart.ref,
                to: target,
              }),
            ]
          : []),
        sourceFix(chart, "Add a source"),
        archiveFix(chart),
      ],
    };
  },
};
