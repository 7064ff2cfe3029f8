import { type Layer, layerOf, mergeLayers } from "@/lib/helm/layers";
import { formatPath, getIn, leavesOf } from "@/lib/kube/json";
import { addonOf } from "@/lib/kube/marks";
import { isPackagedName } from "@/lib/kube/packaged";
import { countOf, listOf, truncateWords } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { isSecretKey } from "@/lib/redact/keys";
import type { Step } from "@/lib/site/step";
import { fieldEvidence } from "./evidence";
import type { Evidence } from "./finding";
import type { FixOffer } from "./fix";
import { serverLogCommand, simpleFix, valueFix } from "./offers";
import type { ChartSubject } from "./subjects/chart";

/** The values that the user set. A packaged chart works as it ships, so when it fails these are the first suspects. */

export interface Override {
  path: string[];
  value: Json;
  layer: Layer;
  /** The packaged value that it replaces. */
  shipped?: Json;
}

const MAX_SHOWN = 7;
/** Too common in errors, and in values, to tie one to the other. */
const COMMON_WORD = /^(enabled|name|type|values?|default|index|error|template|chart|version|port|spec|global)$/i;

export function isPackaged({ object }: ChartSubject): boolean {
  return isPackagedName(addonOf(object) ?? "");
}

export function overridesOf(chart: ChartSubject): Override[] {
  const isOwn = ({ name }: Layer): boolean => !isPackaged(chart) || name.startsWith("HelmChartConfig");
  const own = chart.layers().filter(isOwn);
  const shipped = mergeLayers(chart.layers().filter((layer) => !isOwn(layer)));
  return leavesOf(mergeLayers(own)).flatMap(({ path, value }) => {
    const layer = layerOf(chart.layers(), path);
    // Rancher adds this one to every chart.
    const isAdded = formatPath(path) === "global.cattle.clusterId";
    return layer && isOwn(layer) && !isAdded ? [{ path, value, layer, shipped: getIn(shipped, path) }] : [];
  });
}

/** The user's keys that a message names, cut after the part that it names. The most exact matches only. */
export function keysNamedIn(chart: ChartSubject, message: string): string[][] {
  const words = new Set(message.replace(/\S+\/templates\/\S+/g, "").match(/[A-Za-z][\w-]*/g));
  const scored = overridesOf(chart).map(({ path }) => {
    const isNamed = (key: string): boolean => words.has(key) && !COMMON_WORD.test(key);
    return { path: path.slice(0, path.findLastIndex(isNamed) + 1), score: path.filter(isNamed).length };
  });
  const best = Math.max(1, ...scored.map(({ score }) => score));
  return [
    ...new Map(scored.filter(({ score }) => score === best).map(({ path }) => [formatPath(path), path])).values(),
  ];
}

function describe({ path, value, shipped, layer }: Override): string {
  const isShown = !layer.isSecret && !path.some(isSecretKey) && (typeof value !== "object" || value === null);
  if (!isShown) return `${formatPath(path)}: …`;
  const replaced = shipped === undefined || shipped === value ? "" : `   (packaged: ${JSON.stringify(shipped)})`;
  return `${formatPath(path)}: ${truncateWords(JSON.stringify(value), 80)}${replaced}`;
}

/** What the user changed in a packaged chart: keys that the error names first, then those that replace a shipped value. */
export function overrideEvidenceOf(chart: ChartSubject, message: string): Evidence | undefined {
  const named = keysNamedIn(chart, message).map(formatPath);
  const rank = ({ path, shipped }: Override): number =>
    named.some((key) => formatPath(path).startsWith(key)) ? 0 : shipped === undefined ? 2 : 1;
  const overrides = isPackaged(chart) ? overridesOf(chart).sort((a, b) => rank(a) - rank(b)) : [];
  if (!chart.config || overrides.length === 0) return undefined;
  const lines = overrides.slice(0, MAX_SHOWN).map(describe);
  if (overrides.length > MAX_SHOWN) lines.push(`and ${countOf(overrides.length - MAX_SHOWN, "more value")}`);
  const file = addonOf(chart.config);
  return {
    ...fieldEvidence(chart.config, ["spec"], lines.join("\n")),
    source: `Your overrides of this packaged chart, in its HelmChartConfig${file ? ` (Addon ${file})` : ""}`,
  };
}

/** Takes keys out of the user's values. A packaged chart's own value for them then counts again. */
export function removeValuesFix(chart: ChartSubject, paths: readonly string[][]): FixOffer {
  const isOverride = isPackaged(chart) && chart.config !== undefined;
  return simpleFix(
    "remove-value",
    `Remove ${listOf(paths.map(formatPath), 3)}${isOverride ? " from the HelmChartConfig" : ""}`,
    ...paths.map((path) => ({ type: "value", path, isOverride }) as const),
  );
}

/** Offers to set the user's value that an error quotes or names, if there is one. */
export function suspectValueFixes(chart: ChartSubject, message: string): FixOffer[] {
  const quoted = [...message.matchAll(/(?:Invalid|Unsupported) value: (?:"([^"]+)"|(-?\d+))/g)].map(
    (match) => match[1] ?? match[2],
  );
  const [path] = [
    ...overridesOf(chart).flatMap(({ path, value }) => (quoted.includes(String(value)) ? [path] : [])),
    ...keysNamedIn(chart, message),
  ];
  return path ? [valueFix(formatPath(path))] : [];
}

/** RKE2's own charts cannot do without the values that the server writes into their files. */
export function missingGlobalsSteps(chart: ChartSubject): Step[] {
  const hasGlobals = Object.keys(chart.spec.set ?? {}).some((key) => key.startsWith("global."));
  if (hasGlobals || !isPackaged(chart) || !chart.ref.name.startsWith("rke2-")) return [];
  const text = `RKE2 writes the cluster's networks into this chart's set when it starts, as global.clusterCIDR and the like, and they are not there. So it could not rewrite its manifests folder, or a copy has replaced the file. The server's log says which; put that right and restart it.`;
  return [{ text, command: serverLogCommand("rke2", "manifest") }];
}
