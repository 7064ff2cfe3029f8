import { parseValues } from "@/lib/helm/values";
import { isPresent } from "@/lib/kube/collections";
import { formatPath, getIn, isMap, jsonEqual, keysOfBoth } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { withNewComments, withSpellings } from "@/lib/yaml/handwriting";
import type { YamlPath } from "@/lib/yaml/locate";
import { parseYaml } from "@/lib/yaml/parse";
import { setInYaml, toYaml } from "@/lib/yaml/write";

export interface Rebased {
  text: string;
  /** Keys that both changed, each in their own way. The user's version was kept. */
  clashes: string[];
}

/** Undefined stands for a key that is not there. */
type Value = Json | undefined;
type Versions = [base: Value, mine: Value, theirs: Value];

export function objectIn(text: string): JsonMap | undefined {
  return parseYaml(text)
    .documents.map(({ value }) => value)
    .find(isMap);
}

/** A list whose items all have names of their own, as `env` has, by those names. */
function byName(list: Value): JsonMap | undefined {
  if (!Array.isArray(list)) return undefined;
  const entries = list.map((item) => [getIn(item, ["name"]), item] as const);
  // A number as a key would move to the front.
  const isNamed = entries.every(([name]) => typeof name === "string" && !/^\d+$/.test(name));
  const items = Object.fromEntries(entries) as JsonMap;
  return isNamed && Object.keys(items).length === list.length ? items : undefined;
}

/** Maps merge by key, and lists of named items by name. Any other list, and a text, is one value. */
function merge([base, mine, theirs]: Versions, path: string[], clashes: string[]): Value {
  if (jsonEqual(base, theirs) || jsonEqual(mine, theirs)) return mine;
  if (jsonEqual(base, mine)) return theirs;
  const merged =
    formatPath(path) === "spec.valuesContent" ? mergeValuesContent([base, mine, theirs], path, clashes) : undefined;
  if (merged !== undefined) return merged;
  const [old, own, other] = [base ?? [], mine, theirs].map(byName);
  if (old && own && other) return Object.values(mergeKeys(old, own, other, path, clashes));
  if (!isMap(mine) || !isMap(theirs)) {
    clashes.push(formatPath(path));
    return mine;
  }
  return mergeKeys(base, mine, theirs, path, clashes);
}

function mergeKeys(base: Value, mine: JsonMap, theirs: JsonMap, path: string[], clashes: string[]): JsonMap {
  const entries = keysOfBoth(mine, theirs).flatMap((key) => {
    const versions = [base, mine, theirs].map((version) => (isMap(version) ? getIn(version, [key]) : undefined));
    const value = merge(versions as Versions, [...path, key], clashes);
    return value === undefined ? [] : [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** Undefined unless all three parse. */
function mergeValuesContent(texts: Versions, path: string[], clashes: string[]): string | undefined {
  const [base, mine, theirs] = texts.map((text = "") =>
    typeof text === "string" ? parseValues(text).values : undefined,
  );
  if (!base || !mine || !theirs) return undefined;
  const merged = mergeKeys(base, mine, theirs, path, clashes);
  return rewritten(
    texts.map((text = "") => String(text)),
    mine,
    merged,
    (text) => parseValues(text).values,
  );
}

function edited(text: string | undefined, from: Value, to: Value, path: YamlPath): string | undefined {
  if (text === undefined || jsonEqual(from, to)) return text;
  const [old, items] = [from, to].map(byName);
  const names = old && items ? keysOfBoth(old, items) : [];
  const kept = names.filter((name) => getIn(items, [name]));
  if (old && items && Object.keys(old).length > 0 && jsonEqual(kept, Object.keys(items))) {
    // Removals come last and from the end, since they shift what follows.
    return [...kept, ...names.filter((name) => !kept.includes(name)).reverse()].reduce<string | undefined>(
      (next, name) => edited(next, getIn(old, [name]), getIn(items, [name]), [...path, names.indexOf(name)]),
      text,
    );
  }
  if (!isMap(from) || !isMap(to)) return setInYaml(text, path, to);
  return keysOfBoth(from, to).reduce<string | undefined>(
    (next, key) => edited(next, getIn(from, [key]), getIn(to, [key]), [...path, key]),
    text,
  );
}

/** Keeps my order, and both sides' comments and spellings. With anchors or several documents, an edit in place may mean something else. */
function rewritten(
  [base = "", mine = "", theirs = ""]: string[],
  from: Value,
  to: Value,
  read: (text: string) => Value,
): string {
  const candidates = [edited(mine, from, to, []), withNewComments(toYaml(to), "", mine)]
    .filter(isPresent)
    .map((text) => withSpellings(withNewComments(text, base, theirs), [theirs, mine]))
    // A new last line break would turn the `|-` around these values into `|`.
    .flatMap((text) => (mine.endsWith("\n") ? text : [text.replace(/\n$/, ""), text]));
  return candidates.find((one) => jsonEqual(read(one), to)) ?? toYaml(to);
}

/** Brings someone else's changes (`base` to `theirs`) into the user's text. */
export function rebase(base: string, mine: string, theirs: string): Rebased {
  const [old = {}, own = {}, other = {}] = [base, mine, theirs].map(objectIn);
  const clashes: string[] = [];
  return { text: rewritten([base, mine, theirs], own, merge([old, own, other], [], clashes), objectIn), clashes };
}
