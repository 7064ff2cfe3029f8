import { parseValues } from "@/lib/helm/values";
import { formatPath, getIn, isMap, jsonEqual, keysOfBoth } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { repeatedValueKeys } from "@/lib/manifest/repeated-keys";
import { commentsLostIn, withNewComments } from "@/lib/yaml/comments";
import { normalizeText } from "@/lib/yaml/decode";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { spliceYaml } from "@/lib/yaml/splice";
import { toYaml } from "@/lib/yaml/write";
import { mergeLines } from "./merge-lines";

interface Losses {
  /** What both changed, each in their own way. The user's version was kept. */
  clashes: string[];
  /** Comments in the values, of either side, that found no place. Unmasked. */
  lostComments: string[];
}

export interface Rebased extends Losses {
  text: string;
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

/** Order counts: a variable can use only those before it. Undefined where each side has moved items in its own way. */
function mergeOrder(base: string[], mine: string[], theirs: string[]): string[] | undefined {
  const agree = (a: string[], b: string[]): boolean =>
    jsonEqual(
      a.filter((name) => b.includes(name)),
      b.filter((name) => a.includes(name)),
    );
  if (!agree(base, mine) && !agree(base, theirs) && !agree(mine, theirs)) return undefined;
  const [leading, following] = agree(base, mine) && !agree(base, theirs) ? [theirs, mine] : [mine, theirs];
  const order = [...leading];
  for (const [i, name] of following.entries()) {
    const next = following.slice(i).find((one) => order.includes(one));
    if (next !== name) order.splice(next === undefined ? order.length : order.indexOf(next), 0, name);
  }
  return order;
}

/** Maps merge by key, and lists of named items by name. Any other list, and a text, is one value. */
function merge([base, mine, theirs]: Versions, path: string[], losses: Losses): Value {
  if (jsonEqual(base, theirs) || jsonEqual(mine, theirs)) return mine;
  if (jsonEqual(base, mine)) return theirs;
  const merged =
    formatPath(path) === "spec.valuesContent" ? mergeValuesContent([base, mine, theirs], path, losses) : undefined;
  if (merged !== undefined) return merged;
  const [old, own, other] = [base ?? [], mine, theirs].map(byName);
  if (old && own && other) {
    const items = mergeKeys(old, own, other, path, losses);
    const order = mergeOrder(Object.keys(old), Object.keys(own), Object.keys(other));
    if (!order) losses.clashes.push(`the order of ${formatPath(path)}`);
    return (order ?? Object.keys(items)).flatMap((name) => getIn(items, [name]) ?? []);
  }
  if (!isMap(mine) || !isMap(theirs)) {
    losses.clashes.push(formatPath(path));
    return mine;
  }
  return mergeKeys(base, mine, theirs, path, losses);
}

function mergeKeys(base: Value, mine: JsonMap, theirs: JsonMap, path: string[], losses: Losses): JsonMap {
  const entries = keysOfBoth(mine, theirs).flatMap((key) => {
    const versions = [base, mine, theirs].map((version) => (isMap(version) ? getIn(version, [key]) : undefined));
    const value = merge(versions as Versions, [...path, key], losses);
    return value === undefined ? [] : [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** The keys decide what the values are, and the lines how they are written. Undefined unless all three parse. */
function mergeValuesContent(versions: Versions, path: string[], losses: Losses): string | undefined {
  const read = (text: Value = ""): JsonMap | undefined =>
    typeof text === "string" ? parseValues(text).values : undefined;
  const [old, own, other] = versions.map(read);
  if (!old || !own || !other) return undefined;
  const [base = "", mine = "", theirs = ""] = versions.map((text = "") => normalizeText(String(text)));
  const values = mergeKeys(old, own, other, path, losses);
  const writtenFrom = (lines: string): { text: string; lost: string[] } => {
    const text = rewritten(lines, values, read);
    return { text, lost: commentsLostIn(text, base, mine, theirs) };
  };
  const joined = mergeLines(base, mine, theirs);
  // Where both added the same key in different places, the joined lines hold it twice.
  const isSound = read(joined) && repeatedValueKeys(joined).length <= repeatedValueKeys(mine).length;
  const fromBoth = isSound ? writtenFrom(joined) : undefined;
  if (fromBoth?.lost.length === 0) return fromBoth.text;
  const fromMine = writtenFrom(mine);
  const { text, lost } = fromBoth && fromBoth.lost.length <= fromMine.lost.length ? fromBoth : fromMine;
  losses.lostComments = lost;
  return text;
}

function edited(parsed: ParsedYaml | undefined, from: Value, to: Value, path: string[]): ParsedYaml | undefined {
  if (!parsed || jsonEqual(from, to)) return parsed;
  if (!isMap(from) || !isMap(to)) return spliceYaml(parsed, 0, path, to);
  return keysOfBoth(from, to).reduce<ParsedYaml | undefined>(
    (next, key) => edited(next, getIn(from, [key]), getIn(to, [key]), [...path, key]),
    parsed,
  );
}

/** Changes only the values that differ. With anchors or several documents, that may mean something else. */
function rewritten(text: string, to: Value, read: (text: string) => Value): string {
  const inPlace = edited(parseYaml(text), read(text), to, [])?.text;
  // A new last line break would turn the `|-` around these values into `|`.
  const candidates = [text.endsWith("\n") ? undefined : inPlace?.replace(/\n$/, ""), inPlace];
  return (
    candidates.find((one) => one !== undefined && jsonEqual(read(one), to)) ?? withNewComments(toYaml(to), "", text)
  );
}

/** Brings someone else's changes (`base` to `theirs`) into the user's text. */
export function rebase(base: string, mine: string, theirs: string): Rebased {
  const [old = {}, own = {}, other = {}] = [base, mine, theirs].map(objectIn);
  const losses: Losses = { clashes: [], lostComments: [] };
  const text = rewritten(mine, merge([old, own, other], [], losses), objectIn);
  return { text, ...losses };
}
