import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, Scalar } from "yaml";
import { type Position, positionAt } from "./parse";

export type YamlPath = readonly (string | number)[];

export interface Span {
  from: number;
  to: number;
}

interface Entry {
  key?: Node;
  value?: Node;
}

function entryIn(document: Document, parent: unknown, step: string | number): Entry | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? { value: item } : undefined;
  }
  // The last of two equal keys is the one that counts.
  const pair = isMap(node)
    ? node.items.findLast(({ key }) => isScalar(key) && String(key.value) === String(step))
    : undefined;
  return pair && { key: isNode(pair.key) ? pair.key : undefined, value: isNode(pair.value) ? pair.value : undefined };
}

/** The entry at the path, or at as much of the path as exists. */
function deepestEntry(document: Document, path: YamlPath): Entry {
  let entry: Entry = { value: document.contents ?? undefined };
  for (const step of path) {
    const next = entryIn(document, entry.value, step);
    if (!next) break;
    entry = next;
  }
  return entry;
}

/** Where a key, or its value, stands in the text. Falls back to the nearest ancestor that exists. */
export function spanOf(document: Document, path: YamlPath, part: "key" | "value" = "key"): Span {
  const { key, value } = deepestEntry(document, path);
  const [from = 0, to = from] = (part === "key" ? (key ?? value) : (value ?? key))?.range ?? [];
  return { from, to };
}

/**
 * Maps a position inside a string value (such as `valuesContent`) to the file around it. Exact for a literal block;
 * other styles fold or escape their lines, so those point at the value's start.
 */
export function positionInString(text: string, document: Document, path: YamlPath, inner: Position): Position {
  const { value } = deepestEntry(document, path);
  const start = value?.range?.[0] ?? 0;
  if (!isScalar(value) || value.type !== Scalar.BLOCK_LITERAL) return positionAt(text, start);
  const lines = text.slice(start, value.range?.[1]).split("\n");
  const indent =
    lines
      .slice(1)
      .find((line) => line.trim())
      ?.search(/[^ ]/) ?? 0;
  const before = lines.slice(0, Math.min(inner.line, lines.length - 1));
  const column = Math.min(indent + inner.column - 1, lines[before.length]?.length ?? 0);
  return positionAt(text, start + before.join("\n").length + 1 + column);
}
