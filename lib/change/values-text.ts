import { parseValues } from "@/lib/helm/values";
import { getIn, isMap, jsonEqual, leavesOf, nest, startsWithPath } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";
import { spliceYaml } from "@/lib/yaml/splice";
import { setInYaml, toYaml } from "@/lib/yaml/write";

/** Changes of single values, and how one is made in a text of values. */

export interface ValueChange {
  path: string[];
  /** Undefined removes the key. */
  value?: Json;
}

export function changesBetween(before: JsonMap, after: JsonMap): ValueChange[] {
  // Setting `{}` over a map clears nothing, so its keys count as removed one by one.
  const added = leavesOf(after).filter(({ path, value }) =>
    isMap(value) ? !isMap(getIn(before, path)) : !jsonEqual(value, getIn(before, path)),
  );
  const removed = leavesOf(before).filter(
    ({ path }) => getIn(after, path) === undefined && !added.some((one) => startsWithPath(path, one.path)),
  );
  return [...removed.map(({ path }) => ({ path })), ...added];
}

export function editValuesText(text: string, { path, value }: ValueChange): string | undefined {
  const { values } = parseValues(text);
  if (value !== undefined && !/^\s*[^#\s]/m.test(text))
    return `${text.trim() ? `${text.trimEnd()}\n` : ""}${toYaml(nest(path, value))}`;
  // Removing a map's only key would leave `{}` behind, so the map goes too.
  let removed = path;
  while (
    value === undefined &&
    removed.length > 1 &&
    Object.keys(getIn(values, removed.slice(0, -1)) ?? {}).length === 1
  )
    removed = removed.slice(0, -1);
  const parsed = parseYaml(text);
  // A value that stands in for a whole map is not one to put a key under.
  const isClear = removed.every((_, i) => isMap(getIn(values, removed.slice(0, i)) ?? {}));
  const spliced = isClear && parsed.documents.length === 1 ? spliceYaml(parsed, 0, removed, value) : undefined;
  return (spliced?.text ?? setInYaml(text, removed, value))?.replace(/^\{\}\n$/, "");
}
