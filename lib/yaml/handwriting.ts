import { type Document, isMap, isNode, isScalar, isSeq, type Node, type Pair, type Scalar } from "yaml";
import { parseYaml } from "./parse";
import { documentToYaml } from "./write";

/** Carries over what a person wrote and the values do not hold. A `target` of several documents is left as it is. */

type Commented = Pick<Node, "comment" | "commentBefore">;

const documentsOf = (text: string): Document[] => parseYaml(text).documents.map(({ document }) => document);
const nameOf = (item: unknown): unknown => (isMap(item) ? item.get("name") : undefined);

/** Visits each node of `from`, with the one at its place in `to`. A list's item is found by its name, if it has one. */
function eachTwin(from: unknown, to: unknown, visit: (node: Node, twin: Node | undefined) => void): void {
  if (isNode(from)) visit(from, isNode(to) ? to : undefined);
  const items = isSeq(to) ? to.items : [];
  for (const [i, item] of isSeq(from) ? from.items.entries() : [])
    eachTwin(
      item,
      nameOf(item) === nameOf(items[i]) ? items[i] : items.find((one) => nameOf(one) === nameOf(item)),
      visit,
    );
  for (const { key, value } of isMap(from) ? from.items : []) {
    const twin: Pair | undefined = isMap(to) ? to.items.find((pair) => String(pair.key) === String(key)) : undefined;
    eachTwin(key, twin?.key, visit);
    eachTwin(value, twin?.value, visit);
  }
}

/** Copies the comments that `edited` has and `base` lacks into `target`: to the same key, or else to its top. */
export function withNewComments(target: string, base: string, edited: string): string {
  const [into, ...others] = documentsOf(target);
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
  for (const document of documentsOf(edited)) {
    copy(document, into);
    eachTwin(document.contents, into.contents, copy);
  }
  return isChanged ? documentToYaml(into) : target;
}

/** Spells each number, switch and null as the last of `sources` that has it there does: `0644`, `6.10`, `yes`. */
export function withSpellings(target: string, sources: string[]): string {
  const [into, ...others] = documentsOf(target);
  if (!into || others.length > 0) return target;
  const spellings = new Map<Scalar, string | undefined>();
  for (const { contents } of sources.flatMap(documentsOf))
    eachTwin(contents, into.contents, (node, twin) => {
      if (isScalar(node) && isScalar(twin) && node.value === twin.value) spellings.set(twin, node.source);
    });
  const changes = [...spellings].filter(([scalar, source]) => scalar.source !== source);
  for (const [scalar, source] of changes) scalar.source = source;
  return changes.length > 0 ? documentToYaml(into) : target;
}
