import { Failure } from "@/lib/kube/failure";
import { formatPath, getIn, isMap, jsonEqual, leavesOf } from "@/lib/kube/json";
import { groupOf } from "@/lib/kube/kinds";
import { applyMergePatch, createMergePatch } from "@/lib/kube/merge-patch";
import { type ApiRef, describeRef } from "@/lib/kube/refs";
import type { Json, JsonMap } from "@/lib/kube/types";
import { changesBetween, editValuesText } from "@/lib/change/values-text";
import { parseValues } from "@/lib/helm/values";
import { entriesOf, type Entry, textAt } from "@/lib/manifest/objects";
import { type ParsedYaml, parseYaml } from "@/lib/yaml/parse";
import { spliceYaml, withoutDocument } from "@/lib/yaml/splice";

/** Changes one object where it stands in a manifest file's text. */

/** The object before and after a change. With no `to`, it goes. */
export interface ObjectEdit {
  ref: ApiRef;
  from: JsonMap;
  to?: JsonMap;
}

/** A server puts an object with no namespace in `default`. */
export function entriesFor({ documents }: ParsedYaml, ref: ApiRef): Entry[] {
  return entriesOf(documents).filter(
    ({ value }) =>
      textAt(value, "kind") === ref.kind &&
      groupOf(textAt(value, "apiVersion")) === groupOf(ref.apiVersion) &&
      textAt(value, "metadata", "name") === ref.name &&
      (!ref.namespace || (textAt(value, "metadata", "namespace") || "default") === ref.namespace),
  );
}

/** Where this copy's values are not those that the user saw, it gets only the keys that they changed. */
function valuesFor(own: string, from: string, to: string): string {
  const [mine, before, after] = [own, from, to].map((text) => parseValues(text).values);
  if (own === from || !mine || !before || !after) return to;
  return changesBetween(before, after).reduce((text, { path, value }) => {
    const [held, seen] = [getIn(mine, path), getIn(before, path)];
    if (!Array.isArray(held) || !Array.isArray(seen) || !Array.isArray(value))
      return editValuesText(text, { path, value }) ?? text;
    const list = jsonEqual(held, seen) ? value : mergedList(held, seen, value);
    return withItemsChanged(text, path, held, list) ?? editValuesText(text, { path, value: list }) ?? text;
  }, own);
}

/** The copy's list with what the user did to theirs. Items are told apart by their `name`, or else whole. */
function mergedList(held: Json[], seen: Json[], wanted: Json[]): Json[] {
  const idOf = (item: Json): Json => getIn(item, ["name"]) ?? item;
  const twinOf = (item: Json, list: Json[]): Json | undefined => list.find((one) => jsonEqual(idOf(one), idOf(item)));
  const kept = held.flatMap((item): Json[] => {
    const [was, now] = [twinOf(item, seen), twinOf(item, wanted)];
    if (now === undefined) return was === undefined ? [item] : [];
    return [isMap(item) && isMap(now) ? applyMergePatch(item, createMergePatch(isMap(was) ? was : {}, now)) : item];
  });
  const isNew = (item: Json): boolean => twinOf(item, held) === undefined && !jsonEqual(twinOf(item, seen), item);
  return [...kept, ...wanted.filter(isNew)];
}

/** Where only the keys of some items change, the list's other lines stay. */
function withItemsChanged(text: string, path: string[], held: Json[], list: Json[]): string | undefined {
  let parsed: ParsedYaml | undefined = held.length === list.length ? parseYaml(text) : undefined;
  for (const [i, now] of list.entries()) {
    const was = held[i];
    if (jsonEqual(was, now)) continue;
    if (!isMap(was) || !isMap(now)) return undefined;
    for (const change of changesBetween(was, now))
      parsed = parsed && spliceYaml(parsed, 0, [...path, i, ...change.path], change.value);
  }
  return parsed?.text;
}

function changesOf({ from, to = {} }: ObjectEdit, defined: unknown): { path: string[]; value?: Json }[] {
  const patch = createMergePatch(from, to);
  // A map that goes from the live object takes with it only the keys that it had there.
  const leaves = leavesOf(patch).flatMap((leaf) => {
    const old = getIn(from, leaf.path);
    const isShared = leaf.value === null && leaf.path[0] === "metadata" && isMap(old);
    return isShared ? leavesOf(old, leaf.path).map(({ path }) => ({ path, value: null })) : leaf;
  });
  return leaves.map(({ path, value }) => {
    const own = getIn(defined, path);
    if (formatPath(path) === "spec.valuesContent" && typeof own === "string" && own)
      return { path, value: valuesFor(own, textAt(from, ...path), textAt(to, ...path)) || undefined };
    const plain = ["stringData", ...path.slice(1)];
    if (path[0] === "data" && getIn(defined, plain) !== undefined)
      return { path: plain, value: typeof value === "string" ? Buffer.from(value, "base64").toString() : undefined };
    return { path, value: value ?? undefined };
  });
}

/** `text` is normalized, and so is the result. `file` names it in a refusal. */
export function withObjectEdit(text: string, edit: ObjectEdit, file: string): string {
  const refuse = (reason: string): never => {
    throw new Failure("invalid", `${file} ${reason}.`, { cure: "Edit the file itself." });
  };
  let parsed = parseYaml(text);
  if (parsed.problem) refuse(`is not valid YAML at line ${parsed.problem.line}`);
  const [entry, again] = entriesFor(parsed, edit.ref);
  if (!entry) return text;
  if (again) refuse(`defines ${describeRef(edit.ref)} more than once`);
  const index = parsed.documents.findIndex(({ document }) => document === entry.document);
  if (!edit.to) {
    const rest = entry.path.length === 0 ? withoutDocument(parsed, index) : undefined;
    return rest?.text ?? refuse(`holds ${describeRef(edit.ref)} in a list, from which Refloat removes nothing`);
  }
  for (const { path, value } of changesOf(edit, entry.value)) {
    parsed =
      spliceYaml(parsed, index, [...entry.path, ...path], value) ??
      refuse(`shares ${formatPath(path)} with other keys, by an anchor or a merge, so it cannot change alone`);
  }
  return parsed.text;
}
