import { type ChartArchive, writeChartArchive } from "@/lib/helm/archive";
import { setEntriesOf } from "@/lib/helm/set";
import { getIn } from "@/lib/kube/json";
import type { Run } from "./run";

/** Helm renders the deepest file first. */
const FIRST_TEMPLATE = `templates/${"0/".repeat(32)}integers.yaml`;

/**
 * The Job passes a number in `spec.set` with `--set`, which makes it an integer. In a values file it is a float, which
 * prints as 1e+06 and cannot be compared with 1. No value may go on a command line here, so a template that renders
 * nothing gives those numbers their type. Undefined if the chart can stay as it is.
 */
export function withIntegers(
  { name, files }: ChartArchive,
  { chart, values }: Pick<Run, "chart" | "values">,
): Buffer | undefined {
  const actions = setEntriesOf(chart.spec?.set)
    .filter(({ path, value }) => Number.isInteger(value) && getIn(values, path) === value)
    .filter(({ path }) => typeof path.at(-1) === "string")
    .map(({ path }) => {
      const keys = path.map((key) => JSON.stringify(key));
      const parent = `(index .Values ${keys.slice(0, -1).join(" ")})`;
      return `{{- $_ := set ${parent} ${keys.at(-1)} (int64 (index .Values ${keys.join(" ")})) -}}`;
    });
  if (actions.length === 0) return undefined;
  return writeChartArchive({ name, files: new Map([...files, [FIRST_TEMPLATE, Buffer.from(actions.join("\n"))]]) });
}
