import { layerOf, mergeLayers, valuesContentOf } from "@/lib/helm/layers";
import { coalesceValues } from "@/lib/helm/values";
import { allLayersOf, chartDefaultsOf } from "@/lib/inspect/chart-values";
import { asJson, formatPath, getIn, jsonEqual, leavesOf } from "@/lib/kube/json";
import type { NamespacedName } from "@/lib/kube/refs";
import type { HelmChart, JsonMap } from "@/lib/kube/types";
import { lintManifest } from "@/lib/manifest/lint";
import { checkValuesSchema } from "@/lib/manifest/values-schema";
import { MASK } from "@/lib/redact/text";
import { toYaml } from "@/lib/yaml/write";
import type { Draft } from "./draft";
import { patchOf, type Write } from "./plan";

/** Reasons not to write, beyond the API server's own. A fault that the object has already stops no other repair. */

export const MASK_PROBLEM = `The change holds ${MASK}, which stands for a masked secret. Put the real value there.`;

/** A row of stars in a comment of the values is no mask. */
function masksIn(object: HelmChart | undefined): number {
  const values = object?.spec?.valuesContent ? valuesContentOf(object).values : undefined;
  const content = values ? { ...object, spec: { ...object?.spec, valuesContent: values } } : object;
  return JSON.stringify(content ?? {}).split(MASK).length - 1;
}

export async function writeProblemsOf(draft: Draft, write: Write): Promise<string[]> {
  const { before, after, ref } = write;
  // What only follows from a file's text has been checked there.
  if (!after || draft.isRestoring || write.byFile?.edits.length === 0) return [];
  if (masksIn(after) > masksIn(before)) return [MASK_PROBLEM];
  if (ref.kind !== "HelmChart" && ref.kind !== "HelmChartConfig") return [];
  if (before && getIn(patchOf(write), ["spec"]) === undefined) return [];

  const schemas = { [ref.kind]: await draft.schema(ref.kind) };
  const errorsOf = ({ apiVersion, kind, metadata: { name, namespace }, spec }: HelmChart): string[] =>
    lintManifest(toYaml({ apiVersion, kind, metadata: { name, namespace }, spec }), { schemas, target: "api" })
      .filter(({ severity }) => severity === "error")
      .map(({ message, suggestion }) => [message, suggestion].filter(Boolean).join(" "));
  const known = before ? errorsOf(before) : [];
  return errorsOf(after).filter((error) => !known.includes(error));
}

/** A merge patch reads null as "remove this key", so it cannot store one. */
export function newNullsIn(before: JsonMap, after: JsonMap): string[] {
  return leavesOf(after)
    .filter(
      ({ path, value }) => value === null && path[1] === "values" && path.length > 2 && getIn(before, path) !== null,
    )
    .map(({ path }) => formatPath(path));
}

/** What the chart's values.schema.json says against the new values, where that schema can be had. */
export async function valuesProblemsOf(draft: Draft, name: NamespacedName): Promise<string[]> {
  const [was, chart, config] = [
    await draft.original("HelmChart", name),
    await draft.read("HelmChart", name),
    await draft.read("HelmChartConfig", name),
  ];
  if (!chart) return [];
  const sourceOf = (object: HelmChart | undefined): unknown =>
    ["repo", "chart", "version", "chartContent"].map((field) => getIn(asJson(object ?? {}), ["spec", field]));
  const inspector = await draft.context.inspector();
  // A stored release tells of the old chart only.
  const defaults = await chartDefaultsOf(inspector, chart, {
    preferArchive: !jsonEqual(sourceOf(was), sourceOf(chart)),
  });
  if (!defaults?.schema) return [];
  const { schema } = defaults;
  const [{ layers, unread }, old] = [
    await allLayersOf(inspector, chart, config),
    was && (await allLayersOf(inspector, was, await draft.original("HelmChartConfig", name))),
  ];
  if (unread.length > 0) return [];

  const violationsOf = (values: JsonMap): ReturnType<typeof checkValuesSchema> =>
    checkValuesSchema(schema, coalesceValues(defaults.values, values));
  // Subcharts' defaults are not known here, so what the old values break too may be no fault at all.
  const known = old ? violationsOf(mergeLayers(old.layers)) : violationsOf({});
  return violationsOf(mergeLayers(layers))
    .filter((violation) => !known.some((other) => jsonEqual(other, violation)))
    .map(({ path, message }) => {
      const layer = layerOf(layers, path)?.name;
      return `The chart's schema refuses ${formatPath(path) || "the values"}${layer ? ` (set in ${layer})` : ""}: ${message}`;
    });
}
