import { getIn, isMap, type Path, stringsIn } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import type { Json, JsonMap } from "@/lib/kube/types";
import { distance } from "fastest-levenshtein";
import { markReads } from "./template/reads";
import { ANY, type Place, placesAt } from "./template/value";
import { snippetsAmong, typeOf, type ValueUse } from "./value-use";

export interface IgnoredValue {
  path: Path;
  /** Where the chart reads a value of this name and type, under a parent that fits. */
  suggestion?: Path;
}

/** Too many things have one of these for its name alone to say which is meant. */
const COMMON_KEY =
  /^(name|enabled?|create|type|mode|size|port|host|path|url|key|value|namespace|version|labels|annotations)$/;

function namedIn(parents: Place[]): [string, Place][] {
  return parents.flatMap(({ keys }) => [...(keys ?? [])]).filter(([key]) => key !== ANY);
}

function letters(key: string | number): string {
  return String(key).toLowerCase().replace(/[._-]/g, "");
}

/** `hosts` beside `host`, or `ipv6` beside `ipv4`, may well be another key. */
function isVariant(key: string, known: string): boolean {
  const stem = (word: string): string => word.replace(/\d+|s$/g, "");
  return letters(key) !== letters(known) && stem(letters(key)) === stem(letters(known));
}

/** Stricter than `isTypo`: `minReplicas` is two letters from `maxReplicas`, and no slip. */
function isSlip(key: string, known: string): boolean {
  const [a, b] = [letters(key), letters(known)];
  const edits = distance(a, b);
  if (edits === 0) return true;
  if (edits > 2 || b.length < 3 || a.replace(/\d/g, "0") === b.replace(/\d/g, "0")) return false;
  const isSwap = [...a].sort().join() === [...b].sort().join();
  return edits === 1 || isSwap || (b.length > 7 && a.length !== b.length && a.slice(0, 3) === b.slice(0, 3));
}

function fitsType(value: Json, places: Place[]): boolean {
  const declared = places.find((place) => (place.declared ?? "any") !== "any")?.declared;
  return declared ? declared === typeOf(value) : typeof value === "object" || !places.some(({ keys }) => keys);
}

/** Of a map, the chart must also know some key there. */
function fits(value: Json, places: Place[]): boolean {
  const keys =
    isMap(value) && places.some((place) => place.keys) && !places.some(({ isOpen }) => isOpen)
      ? Object.keys(value)
      : [];
  return fitsType(value, places) && (keys.length === 0 || keys.some((key) => placesAt(places, key).length > 0));
}

/** The same letters, cut into keys differently: `image.tag` or `imageTag` as one key. */
function respelt(parents: Place[], rest: string): string[][] {
  return namedIn(parents).flatMap(([key, place]) => {
    const start = letters(key);
    if (!start || !rest.startsWith(start)) return [];
    return start === rest ? [[key]] : respelt([place], rest.slice(start.length)).map((path) => [key, ...path]);
  });
}

/** The places of this name further down. */
function nested(parents: Place[], key: string): string[][] {
  return namedIn(parents).flatMap(([name, place]) => [
    ...(place.keys?.has(key) ? [[name, key]] : []),
    ...nested([place], key).map((path) => [name, ...path]),
  ]);
}

/** From `parents`, the way to the key that was probably meant. */
function meantFor(key: string, value: Json, parents: Place[], parentKey: string): string[] | undefined {
  const isFit = (path: string[]): boolean => path[0] !== "global" && fits(value, path.reduce(placesAt, parents));
  const siblings = namedIn(parents).flatMap(([name, { declared, isRead }]) => (declared || isRead ? name : []));
  const isMisspelt = (name: string): boolean =>
    isSlip(key, name) && (isVariant(key, name) ? isFit([name]) : fitsType(value, placesAt(parents, name)));
  const misspelt = nearest(key, siblings.filter(isMisspelt));
  // `image.imageTag`.
  const shortened = siblings.find((name) => letters(parentKey + name) === letters(key) && isFit([name]));
  const [deeper, ...rivals] = COMMON_KEY.test(key) ? [] : nested(parents, key);
  const sibling = misspelt ?? shortened;
  const onlyDeeper = deeper?.length === 2 && rivals.length === 0 && isFit(deeper) ? deeper : undefined;
  return respelt(parents, letters(key)).find(isFit) ?? (sibling ? [sibling] : onlyDeeper);
}

/** A slip so plain that it counts even where some reads cannot be seen. */
function isPlainSlip(key: string, meant: string[], given: JsonMap): boolean {
  const [name = ""] = meant;
  if (meant.length > 1) return key === meant.join(".");
  const isShort = Math.max(key.length, name.length) < 4;
  return isSlip(key, name) && !isVariant(key, name) && !isShort && !Object.hasOwn(given, name);
}

function ignoredIn(given: Json, places: Place[], path: Path, isUnderOpen: boolean): IgnoredValue[] {
  if (typeof given !== "object" || given === null || places.some(({ isWhole }) => isWhole)) return [];
  const isOpen = isUnderOpen || places.some((place) => place.isOpen);
  if (Array.isArray(given))
    return given.flatMap((item, i) => ignoredIn(item, placesAt(places, i), [...path, i], isOpen));

  const named = namedIn(places);
  // Else the map may be free-form, or a subchart's.
  const isLookedInto = path.length === 0 || named.some(([, { isRead }]) => isRead);
  // An empty map is false, so any key at all can switch something on.
  const isSwitch =
    places.some(({ isTested }) => isTested) &&
    !named.some(([key, { declared }]) => declared || Object.hasOwn(given, key));
  const isOff = path.length === 1 && given.enabled === false;

  return Object.entries(given).flatMap(([key, value]): IgnoredValue[] => {
    const known = placesAt(places, key);
    const isNamed = places.some(({ keys }) => keys?.has(key));
    if (isNamed || known.some(({ isWhole }) => isWhole) || (known.length > 0 && fits(value, known)))
      return ignoredIn(value, known, [...path, key], isOpen);
    if (value === null || (path.length === 0 && /^(x-|[._])/.test(key))) return [];
    // Helm leaves a subchart that is switched off out of the record, and with it the condition that did so.
    const mayBeCondition = isOff || value === false || getIn(value, ["enabled"]) === false;
    const meant = meantFor(key, value, places, String(path.at(-1) ?? ""));
    const isDoubtful = isOpen || !isLookedInto || isSwitch || mayBeCondition || known.length > 0;
    const isPlain = meant && isPlainSlip(key, meant, given) && (isLookedInto || !isOpen);
    if (isDoubtful && !isPlain) return [];
    // A map's name may fit while its keys do not.
    const isRead = meant && ignoredIn(value, meant.reduce(placesAt, places), [...path, ...meant], isOpen).length === 0;
    return [{ path: [...path, key], suggestion: isRead ? [...path, ...meant] : undefined }];
  });
}

/** The user's keys that have no effect. */
export function ignoredValuesOf(values: JsonMap, use: ValueUse): IgnoredValue[] {
  // Values can read one another through `tpl`.
  const own: Place = {};
  markReads(own, { snippets: snippetsAmong(stringsIn(values)) });
  return ignoredIn(values, [use, own], [], false);
}
