import { uniqueBy } from "@/lib/kube/collections";
import { formatPath, getIn, isMap, jsonEqual, type Path, startsWithPath } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { ANY, type Place, placesAt } from "./template/value";
import { typeOf, type ValueUse } from "./value-use";

/** Compares what two versions of a chart read: which keys were dropped, and where each may have gone. */

export interface ChartVersions {
  old: ValueUse;
  next: ValueUse;
  /** The new chart's own values. They name keys inside the maps that it passes on whole. */
  defaults: JsonMap;
}

/** `unknown`: the value reaches code that cannot be seen. */
type Reading = "read" | "unread" | "unknown";

export interface Candidate {
  path: string[];
  /** From 0, for no word in common, to a little over 1. */
  score: number;
  /** The old chart did not have it, or the new one's defaults keep a key of the old parent there. */
  isSuccessor: boolean;
}

const LEAST_SCORE = 0.45;
/** By which the best candidate must lead, to be named on its name alone. */
const CLEAR_LEAD = 0.09;
const CLEAR_SCORE = 0.75;

export function readingOf(use: ValueUse, path: Path): Reading {
  let [places, isOpen] = [[use], false];
  for (const key of path) {
    if (places.some(({ isWhole }) => isWhole)) return "read";
    isOpen ||= places.some((place) => place.isOpen);
    places = placesAt(places, key);
    if (!places.some((place) => place.isRead || place.isWhole || place.isOpen)) return isOpen ? "unknown" : "unread";
  }
  return "read";
}

function childrenOf(value: Json | undefined): [string | number, Json][] {
  return Array.isArray(value) ? [...value.entries()] : isMap(value) ? Object.entries(value) : [];
}

/** The topmost keys that the new chart is not seen to read, and that the old one may have read. */
export function droppedPathsOf(values: Json, charts: ChartVersions, at: Path = []): Path[] {
  return childrenOf(values).flatMap(([key, value]) => {
    const path = [...at, key];
    if (readingOf(charts.old, path) === "unread") return [];
    // An item of a list is no key.
    const isKept = typeof key === "number" || readingOf(charts.next, path) === "read";
    return isKept ? droppedPathsOf(value, charts, path) : [path];
  });
}

/** The values under a path, cut as finely as the chart looks into them. */
export function settingsUnder(values: JsonMap, path: Path, use: ValueUse): Path[] {
  const value = getIn(values, path);
  const keys = isMap(value) ? Object.keys(value) : [];
  const isLookedInto = path.reduce(placesAt, [use]).some((place) => place.keys);
  return keys.length > 0 && (isLookedInto || path.length === 0)
    ? keys.flatMap((key) => settingsUnder(values, [...path, key], use))
    : [path];
}

function wordsOf(keys: readonly string[]): string[] {
  return keys.flatMap((key) => key.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase());
}

/** `cert` and `certificates`, or `log` and `logs`. */
function isSameWord(a: string, b: string): boolean {
  const [short = "", long = ""] = a.length < b.length ? [a, b] : [b, a];
  return long.startsWith(short) && (short.length > 3 || long.length - short.length <= Number(short.length === 3));
}

/** The share of their words that two paths have in common, from where they part. */
function likenessOf(from: string[], to: string[]): number {
  const shared = from.findIndex((key, i) => key !== to[i]);
  // `expose` has become `expose.default`.
  if (shared === -1) return 1 / (to.length - from.length);
  const [a, b] = [from.slice(shared), to.slice(shared)];
  if (a.join().toLowerCase() === b.join().toLowerCase()) return 1;
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const countIn = (some: string[], others: string[]): number =>
    some.filter((word) => others.some((other) => isSameWord(word, other))).length;
  const common = countIn(ours, theirs) + countIn(theirs, ours);
  return common && common / (ours.length + theirs.length) + 0.05 * Math.min(shared, 2);
}

/** Every path that the chart names. Where it ranges over keys, only the one in `like` is followed. */
function pathsIn(place: Place, like: string[], at: string[] = []): string[][] {
  return [...(place.keys ?? [])].flatMap(([name, child]) => {
    const key = name !== ANY ? name : startsWithPath(like, at) ? like[at.length] : undefined;
    return key === undefined ? [] : [[...at, key], ...pathsIn(child, like, [...at, key])];
  });
}

function fits(value: Json, path: string[], use: ValueUse): boolean {
  const typeAt = (at: string[]): Place["declared"] =>
    at.reduce(placesAt, [use]).find(({ declared = "any" }) => declared !== "any")?.declared;
  const isInMap = path.every((_, i) => (typeAt(path.slice(0, i)) ?? "map") === "map");
  const isLookedInto = path.reduce(placesAt, [use]).some(({ keys }) => keys);
  return isInMap && (typeAt(path) ?? (isLookedInto && !Array.isArray(value) ? "map" : typeOf(value))) === typeOf(value);
}

/** Where the new chart may read this value, the likeliest first. It is a guess from names and types. */
export function candidatesFor(from: string[], value: Json, { old, next, defaults }: ChartVersions): Candidate[] {
  const home = from.slice(0, -1);
  const isNew = (path: string[]): boolean => readingOf(old, path) === "unread";
  const isBeside = (path: string[]): boolean => home.length > 0 && startsWithPath(path, home);
  const isHeir = (map: string[]): boolean =>
    isBeside(map) &&
    childrenOf(getIn(defaults, map)).some(
      ([key]) => readingOf(old, [...home, key]) === "read" && readingOf(next, [...home, key]) === "unread",
    );
  const named = [...pathsIn(next, from), ...childrenOf(getIn(defaults, from)).map(([key]) => [...from, String(key)])];
  const found = [
    ...named.map((path) => ({ path, isNamed: true, isSuccessor: isNew(path) })),
    // The end of the path may be the user's own words, or lie in a map that the chart passes on whole.
    ...named
      .filter((map) => isNew(map) || isBeside(map))
      .flatMap((map) =>
        from.slice(1).map((_, i) => {
          const isNamed = isHeir(map);
          return { path: [...map, ...from.slice(i + 1)], isNamed, isSuccessor: isNamed };
        }),
      ),
  ];
  return uniqueBy(found, ({ path }) => formatPath(path))
    .filter(({ path }) => !startsWithPath(from, path) && readingOf(next, path) === "read" && fits(value, path, next))
    .map(({ path, isNamed, isSuccessor }): Candidate => {
      const likeness = likenessOf(from, path) - 0.05 * Math.abs(path.length - from.length);
      // Anything can be put into a map that is passed on whole, so that says little.
      return { path, isSuccessor, score: likeness + (isSuccessor ? 0.15 : 0) - (isNamed ? 0 : 0.2) };
    })
    .filter(({ score }) => score >= LEAST_SCORE)
    .sort((a, b) => b.score - a.score);
}

/** The one key that the names point to, if they do. */
export function likelySuccessorOf(from: string[], value: Json, charts: ChartVersions): string[] | undefined {
  const [best, second] = candidatesFor(from, value, charts);
  return best?.isSuccessor && best.score >= CLEAR_SCORE && best.score - (second?.score ?? 0) >= CLEAR_LEAD
    ? best.path
    : undefined;
}

/** What a key holds once a value is copied to it. Undefined if it is taken. Lists are joined. */
export function copiedOver(present: Json | undefined, value: Json): Json | undefined {
  if (present === undefined || jsonEqual(present, value)) return value;
  if (!Array.isArray(present) || !Array.isArray(value)) return undefined;
  return uniqueBy([...present, ...value], (item) => JSON.stringify(item));
}
