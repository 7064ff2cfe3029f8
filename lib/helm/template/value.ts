import { TEMPLATE_MASK } from "./parse";

/** What an expression in a template may stand for, whatever the user's values are. */

/** One place in a chart's values, and what the chart does with it. */
export interface Place {
  /** `ANY` stands for each key or item, where those are ranged over or looked up by a computed name. */
  keys?: Map<string, Place>;
  /** A template names it. */
  isRead?: boolean;
  /** It is printed or passed on, with all that it holds. */
  isWhole?: boolean;
  /** It reaches code that cannot be seen, such as a library chart's. */
  isOpen?: boolean;
  /** It matters whether it is empty. */
  isTested?: boolean;
  /** Only while templates are read: what one of them has put here, by `set` or `merge`. */
  given?: Value;
  /** The type that the defaults or the schema give it. */
  declared?: "map" | "list" | "boolean" | "scalar" | "any";
}

/** A map or list that a template builds. */
export class Built {
  readonly entries = new Map<string, Value>();

  /** `isShared`: it is `$`, which every file sees, in an order that is not known here. */
  constructor(
    public merged: Value = [],
    readonly isShared = false,
  ) {}

  add(key: string, value: Value): this {
    this.entries.set(key, union(this.entries.get(key) ?? [], value));
    return this;
  }
}

/** Every alternative. In a string, `ANY` stands for a part that is computed. */
export type Value = readonly (Place | Built | string)[];

export const ANY = "\0";
export const COMPUTED: Value = [ANY];

/** `flat` is many times slower, and this runs for every function call in a chart. */
export function allOf(values: readonly Value[]): Value {
  return ([] as Value).concat(...values);
}

export function union(...values: Value[]): Value {
  const all = allOf(values);
  return all.length > 1 ? [...new Set(all)] : all;
}

function isPlace(one: Value[number] | undefined): one is Place {
  return typeof one === "object" && !(one instanceof Built);
}

export function placeAt(parent: Place, key: string): Place {
  const known = parent.keys?.get(key);
  if (known) return known;
  const place = {};
  (parent.keys ??= new Map()).set(key, place);
  return place;
}

/** Several places can stand for one path: a key that is named, and also ranged over. */
export function placesAt(parents: Place[], key: string | number): Place[] {
  return parents.flatMap(({ keys }) => [keys?.get(String(key)) ?? [], keys?.get(ANY) ?? []].flat());
}

/** The strings that a value may be. */
export function textsOf(value: Value): string[] {
  return value.length > 0 ? [...new Set(value.map((one) => (typeof one === "string" ? one : ANY)))] : [ANY];
}

/** The keys that a value may name. */
export function keysOf(value: Value): string[] {
  return textsOf(value).map((text) => (text.includes(ANY) ? ANY : text));
}

/** In the first snapshots, a secret that is also a word took a part of some names with it. */
function placesNamed(parent: Place, key: string): Place[] {
  if (!key.includes(TEMPLATE_MASK)) return [placeAt(parent, key)];
  const [start, end] = [key.slice(0, key.indexOf("*")), key.slice(key.lastIndexOf("*") + 1)];
  const matches = [...(parent.keys ?? [])].filter(([name]) => name.startsWith(start) && name.endsWith(end));
  parent.isOpen ||= matches.length === 0 || key === TEMPLATE_MASK;
  return matches.map(([, place]) => place);
}

function markRead(place: Place): Place {
  place.isRead = true;
  return place;
}

export function fieldOf(value: Value, key: string): Value {
  const [only] = value;
  if (value.length === 1 && isPlace(only)) return placesNamed(only, key).map(markRead);
  const found = new Set<Value[number]>();
  // A set grows while it is iterated, and takes nothing twice.
  const holders = new Set(value);
  for (const holder of holders) {
    if (typeof holder === "string") found.add(ANY);
    else if (holder instanceof Built) {
      const { entries, merged } = holder;
      const matches = key === ANY && !holder.isShared ? entries.values() : [entries.get(key), entries.get(ANY)];
      for (const match of matches) for (const one of match ?? []) found.add(one);
      for (const one of merged) holders.add(one);
    } else for (const place of placesNamed(holder, key)) found.add(markRead(place));
  }
  return [...found];
}

/** Marks each place that the value holds. `sparesShared` leaves out those that it reaches only through `$`. */
export function mark(value: Value, flag: "isWhole" | "isOpen", sparesShared = false): Value {
  let built: Set<Built> | undefined;
  const markAll = (all: Value): void => {
    for (const one of all) {
      if (isPlace(one)) one[flag] = true;
      else if (one instanceof Built && !(sparesShared && one.isShared)) (built ??= new Set()).add(one);
    }
  };
  markAll(value);
  for (const one of built ?? []) for (const inner of [one.merged, ...one.entries.values()]) markAll(inner);
  return COMPUTED;
}

export function markTested(value: Value): Value {
  for (const outer of value)
    for (const one of outer instanceof Built ? outer.merged : [outer]) if (isPlace(one)) one.isTested = true;
  return value;
}

/** What the templates do with a place, as it stands now, done to another value. */
function replayOf(place: Place): (value: Value) => void {
  const { isWhole, isOpen, isTested } = place;
  const below = [...(place.keys ?? [])].flatMap(([key, child]) =>
    child.isRead ? [[key, replayOf(child)] as const] : [],
  );
  return (value) => {
    if (isWhole) mark(value, "isWhole", true);
    if (isOpen) mark(value, "isOpen", true);
    if (isTested) markTested(value);
    if (!isWhole) for (const [key, replay] of below) replay(fieldOf(value, key));
  };
}

function givenUnder(place: Place, found: Place[] = []): Place[] {
  if (place.given) found.push(place);
  for (const child of place.keys?.values() ?? []) givenUnder(child, found);
  return found;
}

/** What a template puts among the values can be read there by any file, before or after it. */
export function settleGiven(root: Place): void {
  const changed = givenUnder(root);
  // There and back, since one can have been given another.
  for (const place of [...changed, ...changed.toReversed()]) replayOf(place)(place.given ?? []);
  for (const place of changed) delete place.given;
}
