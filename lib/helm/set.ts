import { getIn, isMap, type Path } from "@/lib/kube/json";
import type { HelmChartSpec, Json, JsonMap } from "@/lib/kube/types";

/** Helm's own bound on a list index. */
const MAX_INDEX = 65_536;
const TYPED = /^(true|false|null)$/i;

/** `a.b[0].c`, where `\.` is a literal dot. */
export function parseSetKey(key: string): Path {
  return [...key.matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g)].map(([, index, name = ""]) =>
    index === undefined ? name.replace(/\\(.)/g, "$1") : Math.min(Number(index), MAX_INDEX),
  );
}

/** The controller passes integers, true, false and null with --set, and all else with --set-string. */
function setValueOf(value: string | number): Json {
  if (typeof value !== "string") return value;
  if (TYPED.test(value)) return JSON.parse(value.toLowerCase()) as Json;
  const unescape = (text: string): string => text.replace(/\\(.)/gs, "$1");
  const list = /^\{(.*)\}$/s.exec(value)?.[1];
  // Commas are escaped on the way, so braces always give a list of one.
  return list === undefined ? unescape(value) : [unescape(list)];
}

export function setEntriesOf(set: HelmChartSpec["set"]): { path: Path; value: Json }[] {
  // Helm applies every --set before any --set-string.
  const rank = (value: string | number): number => Number(typeof value === "string" && !TYPED.test(value));
  return Object.entries(set ?? {})
    .sort(([a, first], [b, second]) => rank(first) - rank(second) || (a < b ? -1 : 1))
    .map(([key, value]) => ({ path: parseSetKey(key), value: setValueOf(value) }));
}

export function setIn(target: Json | undefined, [key, ...rest]: Path, value: Json): Json {
  if (key === undefined) return value;
  const child = setIn(getIn(target, [key]), rest, value);
  if (typeof key === "string") return { ...(isMap(target) ? target : {}), [key]: child };
  const list = Array.isArray(target) ? target : [];
  return Array.from({ length: Math.max(list.length, key + 1) }, (_, i) => (i === key ? child : (list[i] ?? null)));
}

/** Unlike a values file, `set` can reach into a list without replacing it. */
export function applySet(values: JsonMap, set: HelmChartSpec["set"]): JsonMap {
  return setEntriesOf(set).reduce((result, { path, value }) => {
    const next = setIn(result, path, value);
    return isMap(next) ? next : result;
  }, values);
}
