import { type DiffLine, diffLines, displayOf, maskBoth } from "@/lib/change/diff";
import { bounded } from "@/lib/kube/bounded";
import { asJson, getIn, isMap, jsonEqual, keysOfBoth } from "@/lib/kube/json";
import { truncate } from "@/lib/kube/text";
import { threaded } from "@/lib/kube/threaded";
import type { Json, JsonMap, KubeObject } from "@/lib/kube/types";
import { type SecretHolders, subjectMasker } from "@/lib/redact/subject";
import { toYaml } from "@/lib/yaml/write";

/** A CRD runs to tens of thousands of lines, so a diff shows only the way to what differs, and only so much of it. */

const MAX_VALUES = 300;
const MAX_LINES = 400;
const MAX_LINE_LENGTH = 400;

type Pair = [Json | undefined, Json | undefined];

/** Leaves out what the two have in common, except the name that tells which item of a list this is. */
function narrowed(before: Json | undefined, after: Json | undefined): Pair {
  if (isMap(before) && isMap(after)) {
    const pairs = keysOfBoth(before, after)
      .filter((key) => key === "name" || !jsonEqual(getIn(before, [key]), getIn(after, [key])))
      .sort((a, b) => Number(b === "name") - Number(a === "name"))
      .map((key) => ({ key, pair: narrowed(getIn(before, [key]), getIn(after, [key])) }));
    const side = (i: 0 | 1): JsonMap =>
      Object.fromEntries(pairs.flatMap(({ key, pair }) => (pair[i] === undefined ? [] : [[key, pair[i]]])));
    return [side(0), side(1)];
  }
  if (!Array.isArray(before) || !Array.isArray(after) || ![...before, ...after].every(isMap)) return [before, after];
  const only = (items: Json[], others: Json[]): Json[] =>
    items.filter((item) => !others.some((one) => jsonEqual(one, item)));
  const [gone, come] = [only(before, after), only(after, before)];
  // Only the order differs.
  if (gone.length + come.length === 0) return [before, after];
  const isSameItem = (item: Json, i: number): boolean => getIn(item, ["name"]) === getIn(come[i], ["name"]);
  // One item that stays shows that the list was not empty.
  const stays = only(before, gone)
    .slice(0, 1)
    .flatMap((item) => narrowed(item, item)[0] ?? []);
  const context = stays.map((item) => (isMap(item) && "name" in item ? item : "…"));
  if (gone.length !== come.length || !gone.every(isSameItem))
    return [
      [...context, ...gone],
      [...context, ...come],
    ];
  const pairs = gone.map((item, i) => narrowed(item, come[i]));
  return [pairs.map(([item = null]) => item), pairs.map(([, item = null]) => item)];
}

function abridged(value: Json, budget: { left: number }): Json {
  budget.left--;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).flatMap(([key, child]) =>
    budget.left > 0 ? [[key, abridged(child, budget)] as const] : [],
  );
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}

export function objectDiffOf(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  holders: SecretHolders,
): DiffLine[] {
  const masked = maskBoth(before, after, holders, (object, masker) => object && displayOf(object, masker));
  const [old, next] = masked.map((object) => object && (JSON.parse(JSON.stringify(asJson(object))) as Json));
  const budgets = [{ left: MAX_VALUES }, { left: MAX_VALUES }] as const;
  const [was, now] = narrowed(old, next);
  const textOf = (value: Json | undefined, i: 0 | 1): string => (value ? toYaml(abridged(value, budgets[i])) : "");
  const lines = diffLines(textOf(was, 0), textOf(now, 1));
  // Masking passes over a CRD's schema, where a chart can still put a value.
  const { text: mask } =
    (before ?? after)?.kind === "CustomResourceDefinition" ? subjectMasker(holders) : { text: String };
  const shown = lines
    .slice(0, MAX_LINES)
    .map((line) => ({ ...line, text: truncate(mask(line.text), MAX_LINE_LENGTH) }));
  const isCut = lines.length > MAX_LINES || budgets.some(({ left }) => left <= 0);
  return isCut ? [...shown, { type: "gap", text: "The rest is too long to show." }] : shown;
}

export const objectDiffsOf = threaded(
  "Comparing objects",
  (pairs: { before?: KubeObject; after?: KubeObject }[], holders: SecretHolders): DiffLine[][] =>
    pairs.map(({ before, after }) => bounded("Comparing objects", () => objectDiffOf(before, after, holders))),
);
