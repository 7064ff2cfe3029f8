import type { Draft } from "@/lib/change/draft";
import { isSetByFile } from "@/lib/change/durability";
import { goesToFile } from "@/lib/change/files/route";
import { setInConfig, type ValueChange } from "@/lib/change/values-edit";
import { SOURCE_FIELDS } from "@/lib/helm/fetchable";
import { layersOf, mergeLayers } from "@/lib/helm/layers";
import { chartDefaultsOf } from "@/lib/inspect/chart-values";
import { Failure } from "@/lib/kube/failure";
import { formatPath, getIn, isMap, jsonEqual } from "@/lib/kube/json";
import { addonOf } from "@/lib/kube/marks";
import { refOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { HelmChart, JsonMap } from "@/lib/kube/types";
import { withNewComments } from "@/lib/yaml/comments";

/** A file would revert new values on its own chart, but never touches a HelmChartConfig that it does not hold. */

const VALUE_FIELDS = ["valuesContent", "values"];

export function ownValuesOf(object: HelmChart | undefined): JsonMap {
  return object ? mergeLayers(layersOf({ ...object, spec: { ...object.spec, set: undefined } }, undefined)) : {};
}

/** Whether the values in this patch of a chart are better kept in its config. */
export async function belongInConfig(
  draft: Draft,
  live: HelmChart,
  patch: JsonMap,
  changes: ValueChange[],
): Promise<boolean> {
  const touched = (fields: readonly string[]): string[][] =>
    fields.map((field) => ["spec", field]).filter((path) => getIn(patch, path) !== undefined);
  // Values that are meant for another chart or version must arrive in the same write as it.
  if (!addonOf(live) || changes.length === 0 || touched([...SOURCE_FIELDS, "chartContent"]).length > 0) return false;
  if (await goesToFile(draft, live)) return false;
  const config = await draft.read("HelmChartConfig", refOf(live));
  if (!config || !isSetByFile(config, ["spec", "valuesContent"])) return true;
  const isShadowed = changes.some(({ path }) => getIn(ownValuesOf(config), path) !== undefined);
  return isShadowed || touched(VALUE_FIELDS).some((path) => isSetByFile(live, path) !== false);
}

/** The editor showed the chart's list, and a list replaces the config's whole. */
async function refuseLostItems(draft: Draft, live: HelmChart, changes: ValueChange[]): Promise<void> {
  const [shown, held] = [ownValuesOf(live), ownValuesOf(await draft.read("HelmChartConfig", refOf(live)))];
  const lost = changes.filter(({ path, value }) => {
    const [items, seen] = [getIn(held, path), [getIn(shown, path), value].flat()];
    return Array.isArray(items) && items.some((item) => !seen.some((one) => jsonEqual(one, item)));
  });
  if (lost.length === 0) return;
  const names = listOf(lost.map(({ path }) => formatPath(path)));
  throw new Failure("invalid", `The HelmChartConfig has items in ${names} that this edit would drop.`, {
    cure: "Edit the HelmChartConfig instead: it holds the list that is in force.",
  });
}

/** Writes the patch's values to the config, and the rest of it to the chart. */
export async function redirectValues(
  draft: Draft,
  live: HelmChart,
  patch: JsonMap,
  changes: ValueChange[],
): Promise<void> {
  const name = refOf(live);
  await refuseLostItems(draft, live, changes);
  const { valuesContent: edited, values: _, ...others } = isMap(patch.spec) ? patch.spec : {};
  await draft.patch("HelmChart", name, { ...patch, spec: others });

  const removes = changes.some(({ value }) => value === undefined);
  const defaults = removes ? (await chartDefaultsOf(await draft.context.inspector(), live))?.values : undefined;
  // A higher layer cannot take a key away, so it restates the chart's default.
  for (const { path, value } of changes)
    await setInConfig(draft, name, { path, value: value === undefined ? (getIn(defaults, path) ?? null) : value });
  const text = (await draft.require("HelmChartConfig", name)).spec?.valuesContent;
  if (text && typeof edited === "string") {
    const valuesContent = withNewComments(text, live.spec?.valuesContent ?? "", edited);
    await draft.patch("HelmChartConfig", name, { spec: { valuesContent } });
  }
  draft.notes.push({
    id: "redirected",
    text: `A file on the servers defines this HelmChart, so the new values go to its HelmChartConfig.`,
  });
}
