import { formatPath, getIn, isMap, jsonEqual } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { DEFAULTS_LAYER, type Layer, mergeLayers } from "./layers";
import { coalesceValues } from "./values";

/** Works back from a field of a pod to the chart's value that set it. */

export interface KeyQuery {
  /** Matches the end of the dotted key. What stands before it names the chart's component. */
  key: RegExp;
  /** Whether the value is the one that the pod has. Without such proof, the key must name the pod's component. */
  holds?(value: Json): boolean;
  /** Whether the value has the right form, which proves nothing about whose it is. */
  fits?(value: Json): boolean;
  /** Only a value that is not the chart's default will do. */
  isOverride?: boolean;
  /** Levels to add, for a map that is empty by default. */
  below?: string[];
}

export interface FoundValue {
  path: string[];
  key: string;
  value?: Json;
  layer: Layer;
  /** The other value that it overrides. */
  beneath?: Json;
  byDefault?: Json;
}

/** Levels that group keys, and name no component. */
const GROUPING =
  /^(global|common|defaults?|main|primary|deployment|daemon|stateful|set|pod|workload|container|spec|options|config|server|controller|agent|node)s?$/;

function wordsOf(text: string): string[] {
  return text
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

function pathsIn(values: JsonMap, prefix: string[] = []): string[][] {
  return Object.entries(values).flatMap(([key, child]) => {
    const path = [...prefix, key];
    // A component that is switched off made no pod.
    if (!isMap(child)) return [path];
    return [path, ...(child.enabled === false ? [[...path, "enabled"]] : pathsIn(child, path))];
  });
}

/**
 * The one key that answers the first query that has an answer; undefined where two are as likely. `layers` are lowest
 * first, `names` are those of the workload and its container, and `siblings` those of the release's other workloads.
 */
export function findValue(
  defaults: JsonMap,
  layers: readonly Layer[],
  names: readonly string[],
  queries: readonly KeyQuery[],
  siblings: readonly string[] = [],
): FoundValue | undefined {
  const values = coalesceValues(defaults, mergeLayers(layers));
  const all = [{ name: DEFAULTS_LAYER, values: defaults }, ...layers];
  const heightOf = (path: string[]): number => all.findLastIndex((layer) => getIn(layer.values, path) !== undefined);
  const own = new Set(names.flatMap(wordsOf));
  const joined = names.map((name) => wordsOf(name).join(""));
  const isOwn = (word: string): boolean =>
    own.has(word) || (word.length > 4 && joined.some((name) => name.includes(word)));
  // `controller.tolerations` may be the whole chart's, unless the chart has a workload of that name.
  const taken = new Set(siblings.map((name) => wordsOf(name).at(-1)));
  const isStranger = (word: string): boolean => !isOwn(word) && (!GROUPING.test(word) || taken.has(word));
  const paths = pathsIn(values);

  for (const { key, holds, fits, isOverride, below = [] } of queries) {
    const candidates = paths.flatMap((path) => {
      const match = key.exec(path.join("."));
      if (!match || (isOverride && heightOf(path) < 1)) return [];
      if ([holds, fits].some((test) => test && !test(getIn(values, path) ?? null))) return [];
      const words = wordsOf(match.input.slice(0, match.index));
      const strangers = words.filter(isStranger).length;
      // Any component may have `1` or `true`.
      const isProof = holds && !/^(\d|true|false)$/.test(JSON.stringify(getIn(values, path)));
      if (strangers > 0 && !isProof) return [];
      const named = new Set(words.filter(isOwn)).size;
      return [{ path, score: 100 * named - 300 * strangers + (holds ? 10 * heightOf(path) : 0) - path.length }];
    });
    const [best, second] = candidates.sort((a, b) => b.score - a.score);
    if (!best || best.score === second?.score) continue;
    const path = [...best.path, ...below];
    const value = getIn(values, path);
    const [layer, ...lower] = all.filter((one) => getIn(one.values, path) !== undefined).reverse();
    return {
      path,
      key: formatPath(path),
      value,
      layer: layer ?? { name: DEFAULTS_LAYER, values: defaults },
      byDefault: getIn(defaults, path),
      beneath: lower.map((one) => getIn(one.values, path)).find((other) => !jsonEqual(other, value)),
    };
  }
  return undefined;
}
