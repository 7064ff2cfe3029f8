import { getIn, isMap, jsonEqual, leavesOf } from "@/lib/kube/json";
import { createMergePatch } from "@/lib/kube/merge-patch";
import type { Json, JsonMap } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";
import { setInYaml } from "@/lib/yaml/write";
import { applyPatch, createPatch } from "diff";

export interface Rebased {
  text: string;
  /** Fields that both changed, where the user's version was kept. */
  clashes: string[];
}

export function objectIn(text: string): JsonMap | undefined {
  return parseYaml(text)
    .documents.map(({ value }) => value)
    .find(isMap);
}

function mergeLines(base: Json | undefined, mine: Json | undefined, theirs: Json): string | undefined {
  if (typeof base !== "string" || typeof mine !== "string" || typeof theirs !== "string" || !base.includes("\n"))
    return undefined;
  const [old, own, other] = [base, mine, theirs].map((text) => text.replace(/\n?$/, "\n")) as [string, string, string];
  // One line of context keeps a line under its own parent key.
  return applyPatch(own, createPatch("", old, other, "", "", { context: 1 })) || undefined;
}

/** Brings someone else's changes (`base` to `theirs`) into the user's text, which keeps its comments and order. */
export function rebase(base: string, mine: string, theirs: string): Rebased {
  const [old = {}, own = {}, other = {}] = [base, mine, theirs].map(objectIn);
  const clashes: string[] = [];
  let text = mine;
  for (const { path, value } of leavesOf(createMergePatch(old, other))) {
    const [before, typed] = [getIn(old, path), getIn(own, path)];
    if (jsonEqual(typed ?? null, value)) continue;
    const merged = jsonEqual(before, typed) ? value : mergeLines(before, typed, value);
    const next = merged === undefined ? undefined : setInYaml(text, path, merged ?? undefined);
    if (next === undefined) clashes.push(path.join("."));
    text = next ?? text;
  }
  return { text, clashes };
}
