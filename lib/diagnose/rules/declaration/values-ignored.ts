import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { readsRelease } from "@/lib/diagnose/subjects/chart-wait";
import { layerOf, mergeLayers } from "@/lib/helm/layers";
import { ignoredValuesOf } from "@/lib/helm/value-use";
import { formatPath, getIn } from "@/lib/kube/json";
import { addonOf } from "@/lib/kube/marks";
import { isPackagedName } from "@/lib/kube/packaged";
import { listOf } from "@/lib/kube/text";

export const valuesIgnored: Rule = {
  code: "values-ignored",
  stage: "declaration",
  severity: "warning",
  title: "The chart ignores some of the values",
  meaning:
    "Helm accepts any key. One that the chart neither declares nor reads changes nothing, and nothing says so. It is usually a typo, a dotted key or wrong nesting.",
  remedy: "Move the value to the key that the chart reads, or remove it.",
  chart(chart) {
    // Only a release made from the current spec is sure to hold the same chart.
    const use =
      chart.isToInstall && chart.isInstalled && chart.layers().length > 0 && readsRelease(chart)
        ? chart.releaseFacts()?.valueUse
        : undefined;
    if (!use) return;
    const values = mergeLayers(chart.layers());
    const text = [chart.object, chart.config].map((object) => object?.spec?.valuesContent ?? "").join("\n");
    const holdsAnchor = (key: string): boolean => text.includes(`${key}: &`);
    // The values that k3s ships with its own charts are not the operator's to mend.
    const isPackaged = isPackagedName(addonOf(chart.object) ?? "") && chart.spec.chart?.includes("%{KUBERNETES_API}%");
    const isShipped = (path: string[]): boolean =>
      Boolean(isPackaged && layerOf(chart.layers(), path)?.name.startsWith("HelmChart "));
    const ignored = ignoredValuesOf(values, use).filter(
      ({ path }) => !holdsAnchor(path.at(-1) ?? "") && !isShipped(path),
    );
    const [first] = ignored;
    if (!first) return;
    const moves = ignored.flatMap(({ path, suggestion }) =>
      suggestion && getIn(values, suggestion) === undefined ? [{ path, suggestion }] : [],
    );
    const hint = ignored.length === 1 && first.suggestion ? `; it reads ${formatPath(first.suggestion)}` : "";
    return {
      summary: `The chart ignores ${listOf(
        ignored.map(({ path }) => formatPath(path)),
        3,
      )}${hint}`,
      evidence: ignored.slice(0, 20).map(({ path, suggestion }) => ({
        source: layerOf(chart.layers(), path)?.name ?? "Values",
        text: `${formatPath(path)} is not among the chart's values.${suggestion ? ` Did you mean ${formatPath(suggestion)}?` : ""}`,
      })),
      steps: [{ text: "See which layer sets each value.", tool: "values" }],
      fixes: [
        ...(moves.length > 0
          ? [
              simpleFix(
                "move-values",
                `Move to ${listOf(
                  moves.map(({ suggestion }) => formatPath(suggestion)),
                  2,
                )}`,
                ...moves.flatMap(({ path, suggestion }) => [
                  { type: "value", path } as const,
                  { type: "value", path: suggestion, value: getIn(values, path) } as const,
                ]),
              ),
            ]
          : []),
        simpleFix(
          "remove-values",
          "Remove the ignored keys",
          ...ignored.map(({ path }) => ({ type: "value", path }) as const),
        ),
      ],
    };
  },
};
