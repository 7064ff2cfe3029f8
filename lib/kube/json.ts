import type { Json, JsonMap } from "./types";

export type Path = (string | number)[];

export function isMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Objects come from JSON, so this only changes the compiler's view of one. */
export function asJson(value: object): JsonMap {
  return value as JsonMap;
}

/** Reads own keys only: `constructor` is an ordinary key in a values file. */
export function getIn(value: unknown, path: readonly (string | number)[]): Json | undefined {
  let current = value;
  for (const key of path) {
    if (typeof current !== "object" || current === null || !Object.hasOwn(current, key)) return undefined;
    current = (current as Record<string | number, unknown>)[key];
  }
  return current as Json | undefined;
}

/** Equality that ignores the order of keys. */
export function jsonEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => jsonEqual(item, b[i]));
  if (!isMap(a) || !isMap(b)) return false;
  return keysOfBoth(a, b).every((key) => jsonEqual(getIn(a, [key]), getIn(b, [key])));
}

export function keysOfBoth(a: JsonMap, b: JsonMap): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])];
}

export function mapValues<From, To>(
  map: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  // A copy has every key as its own, `__proto__` too, and is much faster to fill than an empty object.
  const result: Record<string, From | To> = { ...map };
  for (const key of Object.keys(map)) result[key] = change(map[key] as From, key);
  return result as Record<string, To>;
}

/** Every value that is not a map with keys. Lists count as one value, since merges replace them whole. */
export function leavesOf(value: JsonMap, prefix: string[] = []): { path: string[]; value: Json }[] {
  return Object.entries(value).flatMap(([key, child]) =>
    isMap(child) && Object.keys(child).length > 0
      ? leavesOf(child, [...prefix, key])
      : [{ path: [...prefix, key], value: child }],
  );
}

export function startsWithPath(path: readonly (string | number)[], prefix: readonly (string | number)[]): boolean {
  return prefix.length <= path.length && prefix.every((key, i) => key === path[i]);
}

/** Helm's notation: `a.b[0].c`, with a literal dot as `\.`. */
export function formatPath(path: readonly (string | number)[]): string {
  return path
    .map((key, i) => (typeof key === "number" ? `[${key}]` : `${i ? "." : ""}${key.replace(/[.[\\]/g, "\\$&")}`))
    .join("");
}

export function stringsIn(value: Json): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(stringsIn);
  return typeof value === "string" ? [value] : [];
}

/** The value under these keys, and nothing else. */
export function nest(keys: Path, value: Json): JsonMap {
  return keys.reduceRight<Json>((child, key) => ({ [key]: child }), value) as JsonMap;
}
