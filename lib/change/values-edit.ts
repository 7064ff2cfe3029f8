import { layerOf, layersOf, mergeLayers, valuesContentOf, usesSecrets } from "@/lib/helm/layers";
import { parseSetKey, setEntriesOf } from "@/lib/helm/set";
import { allLayersOf, chartDefaultsOf } from "@/lib/inspect/chart-values";
import { Failure } from "@/lib/kube/failure";
import { formatPath, getIn, isMap, jsonEqual, leavesOf, nest, type Path, startsWithPath } from "@/lib/kube/json";
import { addonOf } from "@/lib/kube/marks";
import type { NamespacedName } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { HelmChart, Json, JsonMap } from "@/lib/kube/types";
import { hasValues } from "./declarations";
import type { Draft } from "./draft";
import { goesToFile } from "./files/route";
import { reusedValuesOf } from "./live-release";
import { createConfig } from "./policy";
import { changesBetween, editValuesText, type ValueChange } from "./values-text";

export { changesBetween, type ValueChange };

/** Changes single values of a chart, in the layer where the change takes effect and lasts. */

type Holder = "HelmChart" | "HelmChartConfig";
type IsKept = (path: Path) => boolean;

async function editIn(draft: Draft, kind: Holder, name: NamespacedName, change: ValueChange): Promise<void> {
  if (!(await draft.read(kind, name))) await createConfig(draft, name);
  const object = await draft.require(kind, name);
  const { path, value } = change;
  if (getIn(object.spec?.values, path) !== undefined)
    await draft.patch(kind, name, { spec: { values: nest(path, value ?? null) } });
  const { values } = valuesContentOf(object);
  const isInText = getIn(values, path) !== undefined;
  if (!isInText && (value === undefined || (value !== null && getIn(object.spec?.values, path) !== undefined))) return;
  const valuesContent = values && editValuesText(object.spec?.valuesContent ?? "", change);
  if (valuesContent === undefined) {
    throw new Failure("invalid", `${formatPath(path)} cannot be set in the values of the ${kind}.`, {
      cure: "Change it in the editor.",
    });
  }
  await draft.patch(kind, name, { spec: { valuesContent: valuesContent || null } });
}

function setKeysAt(chart: HelmChart, path: string[]): string[] {
  return Object.keys(chart.spec?.set ?? {}).filter((key) => startsWithPath(parseSetKey(key), path));
}

/** Warns of each new value that a higher layer hides. */
export async function warnOfShadowed(draft: Draft, name: NamespacedName, changes: ValueChange[]): Promise<void> {
  const chart = await draft.read("HelmChart", name);
  const layers = chart ? layersOf(chart, await draft.read("HelmChartConfig", name)) : [];
  const hidden = changes.flatMap(({ path, value }) => {
    const winner = value === undefined || isMap(value) ? undefined : layerOf(layers, path);
    return winner && !jsonEqual(getIn(winner.values, path), value) ? [`${formatPath(path)} (${winner.name})`] : [];
  });
  if (hidden.length === 0) return;
  const text = `No effect, since a higher layer sets it too: ${listOf(hidden, 6)}. Change it there.`;
  draft.notes.push({ text, isWarning: true, tool: "values" });
}

export function setInConfig(draft: Draft, name: NamespacedName, change: ValueChange): Promise<void> {
  return editIn(draft, "HelmChartConfig", name, change);
}

export async function changeValue(draft: Draft, name: NamespacedName, change: ValueChange): Promise<void> {
  const [chart, config] = [await draft.require("HelmChart", name), await draft.read("HelmChartConfig", name)];
  const isInConfig = config && getIn(mergeLayers(layersOf(config, undefined)), change.path) !== undefined;
  if (change.value === undefined) {
    await editIn(draft, "HelmChart", name, change);
    if (config) await editIn(draft, "HelmChartConfig", name, change);
  } else {
    const isForConfig = isInConfig || (addonOf(chart) && !(await goesToFile(draft, chart)));
    await editIn(draft, isForConfig ? "HelmChartConfig" : "HelmChart", name, change);
  }
  // `set` beats every file of values, so it must give way; last, or a run in between would get the chart's default.
  const shadowing = setKeysAt(chart, change.path);
  if (shadowing.length > 0)
    await draft.patch("HelmChart", name, { spec: { set: Object.fromEntries(shadowing.map((key) => [key, null])) } });
}

/** Given no values at all, Helm keeps those of the last revision. An empty map is a value, and changes nothing. */
export async function keepOneValue(draft: Draft, name: NamespacedName): Promise<void> {
  const [chart, config] = [await draft.require("HelmChart", name), await draft.read("HelmChartConfig", name)];
  if (hasValues({ chart, config })) return;
  if (Object.keys((await reusedValuesOf(draft, chart)) ?? {}).length === 0) return;
  const { values = {} } = (await chartDefaultsOf(await draft.context.inspector(), chart)) ?? {};
  // A chart's schema may refuse a key that it does not have.
  const defaults = Object.entries(values).filter(([, value]) => value !== null);
  const [key, value] = defaults.find(([, one]) => isMap(one)) ?? defaults[0] ?? ["global", {}];
  await changeValue(draft, name, { path: [key], value: isMap(value) ? {} : value });
  draft.notes.push({
    text: `Given no values at all, Helm would keep the ones that it has. So ${key} is set, in a way that leaves the chart's default.`,
  });
}

/** The text for a `set` key that gives Helm this value. Undefined where `set` cannot say it. */
function asSetting(key: string, value: Json): string | number | undefined {
  const text = String(value);
  const setting = Number.isSafeInteger(value)
    ? Number(value)
    : /[\\{]/.test(text)
      ? text.replace(/[\\{,]/g, "\\$&")
      : text;
  return jsonEqual(setEntriesOf({ [key]: setting })[0]?.value, value) ? setting : undefined;
}

/** A value in `set` counts as secret under any name, and would lose that in another layer. */
async function restoreSet(draft: Draft, name: NamespacedName, stored: JsonMap, isKept: IsKept): Promise<void> {
  for (const [key, present] of Object.entries((await draft.require("HelmChart", name)).spec?.set ?? {})) {
    const path = parseSetKey(key);
    const value = getIn(stored, path);
    if (value === undefined || isKept(path) || jsonEqual(setEntriesOf({ [key]: present })[0]?.value, value)) continue;
    const setting = asSetting(key, value);
    if (setting !== undefined) await draft.patch("HelmChart", name, { spec: { set: { [key]: setting } } });
  }
}

/** Makes the chart's values equal those that a revision stored, but copies nothing out of a Secret. */
export async function restoreValues(draft: Draft, name: NamespacedName, stored: JsonMap): Promise<void> {
  const [chart, config] = [await draft.require("HelmChart", name), await draft.read("HelmChartConfig", name)];
  const { layers, unread } = await allLayersOf(await draft.context.inspector(), chart, config);
  if (unread.length > 0) {
    throw new Failure("refused", `The values Secret ${listOf(unread)} cannot be read, so a restore might expose it.`, {
      cure: "Change the values in the editor.",
    });
  }
  const secretLayers = layers.filter(({ isSecret }) => isSecret);
  const secretPaths = secretLayers.flatMap(({ values }) => leavesOf(values)).map(({ path }) => path);
  const isInSecret: IsKept = (path) =>
    secretPaths.some((one) => startsWithPath(one, path) || startsWithPath(path, one));
  await restoreSet(draft, name, stored, isInSecret);

  const current = mergeLayers(layersOf(await draft.require("HelmChart", name), config));
  // A stored value that no layer has now may have come from an earlier version of a Secret.
  const changes = changesBetween(current, stored).filter(
    ({ path }) => !isInSecret(path) && (!usesSecrets(chart, config) || getIn(current, path) !== undefined),
  );
  if (usesSecrets(chart, config))
    draft.notes.push({ text: "Values that may come from a Secret are left as they are." });
  for (const change of changes) {
    if (!isMap(change.value) || getIn(current, change.path) === undefined) await changeValue(draft, name, change);
  }
  await keepOneValue(draft, name);
}
