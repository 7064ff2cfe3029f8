import { EDIT_VALUES_STEP, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { ignoredSettingsOf } from "@/lib/helm/ignored-settings";
import { layerOf, mergeLayers } from "@/lib/helm/layers";
import { uniqueBy } from "@/lib/kube/collections";
import { formatPath, getIn, type Path } from "@/lib/kube/json";
import { addonOf } from "@/lib/kube/marks";
import { isPackagedName } from "@/lib/kube/packaged";
import { listOf } from "@/lib/kube/text";

function isKeys(path: Path): path is string[] {
  return path.every((key) => typeof key === "string");
}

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
      chart.isToInstall && chart.isInstalled && chart.layers().length > 0 ? chart.releaseFacts()?.valueUse : undefined;
    if (!use) return;
    const values = mergeLayers(chart.layers());
    // The values that k3s ships with its own charts are not the operator's to fix.
    const isPackaged = isPackagedName(addonOf(chart.object) ?? "") && chart.spec.chart?.includes("%{KUBERNETES_API}%");
    const isShipped = (path: Path): boolean =>
      Boolean(isPackaged && layerOf(chart.layers(), path)?.name.startsWith("HelmChart "));
    const ignored = ignoredSettingsOf([chart.object, chart.config], values, use).filter(({ path }) => !isShipped(path));
    const [first] = ignored;
    if (!first) return;
    // A key inside a list is left to the editor.
    const plain = ignored.flatMap(({ path, suggestion }) =>
      isKeys(path) ? [{ path, suggestion: suggestion?.map(String) }] : [],
    );
    const moves = uniqueBy(
      plain.flatMap(({ path, suggestion }) =>
        suggestion && getIn(values, suggestion) === undefined ? [{ path, suggestion }] : [],
      ),
      ({ suggestion }) => formatPath(suggestion),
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
      steps: [
        { text: "See which layer sets each value.", tool: "values" },
        ...(plain.length < ignored.length ? [EDIT_VALUES_STEP] : []),
      ],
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
        ...(plain.length > 0
          ? [
              simpleFix(
                "remove-values",
                "Remove the ignored keys",
                ...plain.map(({ path }) => ({ type: "value", path }) as const),
              ),
            ]
          : []),
      ],
    };
  },
};
