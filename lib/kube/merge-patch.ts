import { getIn, isMap, jsonEqual, keysOfBoth } from "./json";
import type { Json, JsonMap } from "./types";

/** The smallest JSON merge patch (RFC 7386) that turns `before` into `after`. */
export function createMergePatch(before: JsonMap, after: JsonMap): JsonMap {
  const changes = keysOfBoth(before, after).flatMap((key): [string, Json][] => {
    const was = getIn(before, [key]) ?? null;
    const now = getIn(after, [key]) ?? null;
    if (jsonEqual(was, now)) return [];
    if (!isMap(was) || !isMap(now)) return [[key, now]];
    const nested = createMergePatch(was, now);
    return Object.keys(nested).length > 0 ? [[key, nested]] : [];
  });
  return Object.fromEntries(changes);
}

export function applyMergePatch(target: JsonMap, patch: JsonMap): JsonMap {
  const result = new Map(Object.entries(target));
  for (const [key, value] of Object.entries(patch)) {
    const current = result.get(key);
    if (value === null) result.delete(key);
    else result.set(key, isMap(value) ? applyMergePatch(isMap(current) ? current : {}, value) : value);
  }
  return Object.fromEntries(result);
}
