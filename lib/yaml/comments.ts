import { isMap, isNode, isSeq, type Node, type Pair } from "yaml";
import { ServerLexer } from "./lexer";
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

function commentCountsOf(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const token of new ServerLexer().lex(text))
    if (token.startsWith("#")) counts.set(token.trimEnd(), (counts.get(token.trimEnd()) ?? 0) + 1);
  return counts;
}

/** The comments that a merge of two edits lacks, though one side wrote them or neither removed them. */
export function commentsLostIn(merged: string, base: string, mine: string, theirs: string): string[] {
  const counts = [merged, base, mine, theirs].map(commentCountsOf);
  return [...new Set(counts.flatMap((count) => [...count.keys()]))].filter((comment) => {
    const [kept = 0, old = 0, own = 0, other = 0] = counts.map((count) => count.get(comment));
    // Both may have added the same one.
    return kept < (own > old && other > old ? Math.max(own, other) : own + other - old);
  });
}
