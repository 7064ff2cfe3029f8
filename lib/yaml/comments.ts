import { isMap, isNode, isSeq, type Node, type Pair } from "yaml";
import { parseYaml } from "./parse";
import { documentToYaml } from "./write";

type Commented = Pick<Node, "comment" | "commentBefore">;

/** Copies the comments that `edited` has and `base` lacks into `target`: to the same key, or else to its top. */
export function withNewComments(target: string, base: string, edited: string): string {
  const [into, ...others] = parseYaml(target).documents.map(({ document }) => document);
  if (!into || others.length > 0) return target;
  const known = new Set(`${base}\n${target}`.match(/(?<=#).*/g));
  let isChanged = false;

  const copy = (from: Commented, to: Commented | undefined): void => {
    for (const place of ["commentBefore", "comment"] as const) {
      const lines = from[place]?.split("\n").filter((line) => line && !known.has(line)) ?? [];
      if (lines.length === 0) continue;
      const [holder, at] = to ? [to, place] : [into, "commentBefore" as const];
      holder[at] = [holder[at] ?? [], lines].flat().join("\n");
      isChanged = true;
    }
  };
  const walk = (from: unknown, to: unknown): void => {
    if (isNode(from)) copy(from, isNode(to) ? to : undefined);
    if (isSeq(from)) from.items.forEach((item, i) => walk(item, isSeq(to) ? to.items[i] : undefined));
    for (const { key, value } of isMap(from) ? from.items : []) {
      const twin: Pair | undefined = isMap(to) ? to.items.find((pair) => String(pair.key) === String(key)) : undefined;
      walk(key, twin?.key);
      walk(value, twin?.value);
    }
  };
  for (const { document } of parseYaml(edited).documents) {
    copy(document, into);
    walk(document.contents, into.contents);
  }
  return isChanged ? documentToYaml(into) : target;
}
