import { isMap, isNode, isScalar, isSeq, type Node, type Pair, Scalar, type YAMLMap } from "yaml";
import type { YamlPath } from "./locate";
import { type ParsedYaml, parseYaml } from "./parse";
import { toYaml } from "./write";

/** Changes one value of a YAML text and no other character. Each way of doing so is read back before it is believed. */

type Item = Pair<Node, Node | null>;

const lineStart = (text: string, at: number): number => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);
const columnOf = (text: string, at: number): number => at - lineStart(text, at);
const startOf = (node: Node): number => node.range?.[0] ?? 0;
const cut = (text: string, from: number, to: number, put = ""): string => text.slice(0, from) + put + text.slice(to);
const indented = (lines: string, by: number): string => lines.replace(/^(?=.)/gm, " ".repeat(by));

/** Just past the line feed, unless `at` is there already. */
function lineEnd(text: string, at: number): number {
  return text[at - 1] === "\n" ? at : text.indexOf("\n", at) + 1 || text.length;
}

/** A block collection's own range takes in the comments below it, which belong to what follows. */
function endOf(node: unknown): number {
  if (!isNode(node)) return 0;
  const last: unknown = (isMap(node) || isSeq(node)) && !node.flow ? node.items.at(-1) : undefined;
  if (!last) return node.range?.[1] ?? 0;
  return isNode(last) ? endOf(last) : endOfItem(last as Item);
}

function endOfItem({ key, value }: Item): number {
  return Math.max(endOf(key), endOf(value));
}

/** The value with `value` at the path, or without that key. */
function withValue(whole: unknown, [step, ...rest]: YamlPath, value: unknown): unknown {
  if (step === undefined) return value;
  if (Array.isArray(whole) && typeof step === "number") return whole.with(step, withValue(whole[step], rest, value));
  const entries = new Map(whole && typeof whole === "object" && !Array.isArray(whole) ? Object.entries(whole) : []);
  if (value === undefined && !entries.has(String(step))) return whole;
  const child = withValue(entries.get(String(step)), rest, value);
  if (child === undefined) entries.delete(String(step));
  else entries.set(String(step), child);
  return Object.fromEntries(entries);
}

function canonical(value: unknown): string {
  return JSON.stringify(value, (_, one: unknown) =>
    one && typeof one === "object" && !Array.isArray(one)
      ? Object.fromEntries(Object.entries(one).sort(([a], [b]) => (a < b ? -1 : 1)))
      : one,
  );
}

/** On one line, in the quotes that the old value had. */
function inlineFormsOf(old: Node | null, value: unknown, isInFlow: boolean): string[] {
  const [type, json] = [isScalar(old) ? old.type : undefined, JSON.stringify(value)];
  if (typeof value === "object" || type === Scalar.QUOTE_DOUBLE || String(value).includes("\n")) return [json];
  const single = type === Scalar.QUOTE_SINGLE && typeof value === "string" ? [`'${value.replaceAll("'", "''")}'`] : [];
  return [...single, ...(isInFlow ? [] : [toYaml(value).trimEnd()]), json];
}

function* inFlowMap(text: string, map: YAMLMap, at: number, key: string, value: unknown): Generator<string> {
  const items = map.items as Item[];
  const [item, last] = [items[at], items.at(-1)];
  if (item && value === undefined) {
    const [previous, next] = [items[at - 1], items[at + 1]];
    if (next) yield cut(text, startOf(item.key), startOf(next.key));
    else yield previous ? cut(text, endOfItem(previous), endOfItem(item)) : cut(text, startOf(map), endOf(map), "{}");
  } else if (item?.value) {
    for (const form of inlineFormsOf(item.value, value, true))
      yield cut(text, startOf(item.value), endOf(item.value), form);
  } else {
    const lead = last ? text.slice(lineStart(text, startOf(last.key)), startOf(last.key)) : "";
    const [end, comma] = last ? [endOfItem(last), lead.trim() ? ", " : `,\n${lead}`] : [startOf(map) + 1, ""];
    yield cut(text, end, end, `${comma}${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  }
}

function* replacements(text: string, item: Item, value: unknown): Generator<string> {
  const old = item.value;
  const afterColon = text.indexOf(":", endOf(item.key)) + 1;
  const isBlockText = isScalar(old) && (old.type === Scalar.BLOCK_LITERAL || old.type === Scalar.BLOCK_FOLDED);
  const isBlock = isBlockText || ((isMap(old) || isSeq(old)) && !old.flow);
  const staysBlock = isBlockText && typeof value === "string" && /^\S.*$/.test(value);
  const [head = "", ...body] = (staysBlock ? ` |-\n  ${value}\n` : toYaml({ k: value }).slice(2)).split(/(?<=\n)/);
  const hasOld = old && startOf(old) < endOf(old);
  if (body.length === 0 && hasOld && !isBlock)
    for (const form of inlineFormsOf(old, value, false)) yield cut(text, startOf(old), endOf(old), form);

  const [keyLineEnd, end] = [lineEnd(text, afterColon), lineEnd(text, Math.max(afterColon, endOfItem(item)))];
  const ownEnd = hasOld && !isBlock ? endOf(old) : afterColon;
  const comment = /[ \t]+#.*/.exec(text.slice(ownEnd, lineEnd(text, ownEnd)))?.[0] ?? "";
  // Blank lines below a block are not part of its text.
  const blanks = isBlockText ? (/(?<=\n)\n+$/.exec(text.slice(keyLineEnd, end))?.[0] ?? "") : "";
  const oldDepth = isBlock ? /^( *)[^\s]/m.exec(text.slice(keyLineEnd, end))?.[1]?.length : undefined;
  const column = columnOf(text, startOf(item.key));
  const linesAt = (depth: number): string => indented(body.join("").replace(/^ {2}/gm, ""), depth);
  // Editors leave spaces on a block's blank lines.
  const spaces = text.slice(keyLineEnd, end).match(/^ *(?=\n)/gm) ?? [];
  const asBefore = linesAt(oldDepth ?? column + 2).replace(/^ *(?=\n)/gm, (own) => spaces.shift() ?? own);
  for (const lines of [asBefore, linesAt(oldDepth ?? column + 2), linesAt(column + 2)])
    yield cut(text, afterColon, end, `${head.trimEnd()}${comment}\n${lines}${blanks}`);
  yield cut(text, afterColon, end, ` ${JSON.stringify(value)}${comment}\n`);
}

function* inBlockMap(text: string, map: YAMLMap, at: number, key: string, value: unknown): Generator<string> {
  const items = map.items as Item[];
  const [item, first, last] = [items[at], items[0], items.at(-1)];
  if (!first || !last) return;
  if (item && value !== undefined) return yield* replacements(text, item, value);
  if (item) {
    // The last of two equal keys counts, and the first would count in its place.
    yield items
      .filter((other) => String(other.key) === String(item.key))
      .reduceRight((rest, one) => cut(rest, lineStart(text, startOf(one.key)), lineEnd(text, endOfItem(one))), text);
    return;
  }
  const column = columnOf(text, startOf(first.key));
  const end = lineEnd(text, endOfItem(last));
  for (const lines of [toYaml({ [key]: value }), `${JSON.stringify(key)}: ${JSON.stringify(value)}\n`]) {
    yield cut(text, end, end, (text[end - 1] === "\n" ? "" : "\n") + indented(lines, column));
    // A line feed after a block that ends the file would become part of its text.
    const start = lineStart(text, startOf(first.key));
    yield cut(text, start, start, indented(lines, column));
  }
}

/** From the narrowest change to the widest. `wanted` is what `node` is to become. */
function* candidates(text: string, node: unknown, [step, ...rest]: YamlPath, wanted: unknown): Generator<string> {
  if (step === undefined) return;
  const child = Object.hasOwn(Object(wanted) as object, step) ? (wanted as Record<string, unknown>)[step] : undefined;
  if (isSeq(node) && typeof step === "number") yield* candidates(text, node.items[step], rest, child);
  if (!isMap(node)) return;
  const at = node.items.findLastIndex(({ key }) => isScalar(key) && String(key.value) === String(step));
  const inner = node.items[at]?.value;
  // `{}` in a block is only a place to fill.
  if (node.flow || !isMap(inner) || inner.items.length > 0) yield* candidates(text, inner, rest, child);
  // To write a filled map anew would lose its comments and anchors.
  const isFilled = (isMap(inner) || (isSeq(inner) && typeof rest[0] === "number")) && inner.items.length > 0;
  if (rest.length > 0 && isFilled && Object.keys(Object(child) as object).length > 0) return;
  if (at !== -1 || child !== undefined)
    yield* (node.flow ? inFlowMap : inBlockMap)(text, node, at, String(step), child);
}

/**
 * Sets one value of one document, or removes its key if `value` is undefined. Undefined if that cannot be done without
 * changing something else, as where an anchor gives the value to other keys too.
 */
export function spliceYaml(parsed: ParsedYaml, index: number, path: YamlPath, value: unknown): ParsedYaml | undefined {
  const { text, documents, problem } = parsed;
  const target = documents[index];
  if (problem || !target) return undefined;
  const wanted = withValue(target.value, path, value);
  if (canonical(wanted) === canonical(target.value)) return parsed;
  const expected = canonical(documents.map((one) => (one === target ? wanted : one.value)));
  for (const candidate of candidates(text, target.document.contents, path, wanted)) {
    const result = parseYaml(candidate);
    if (!result.problem && canonical(result.documents.map((one) => one.value)) === expected) return result;
  }
  return undefined;
}

/** Takes out a document's own lines, and leaves the comments around it. */
export function withoutDocument({ text, documents }: ParsedYaml, index: number): ParsedYaml | undefined {
  const contents = documents[index]?.document.contents;
  if (!contents) return undefined;
  const result = parseYaml(cut(text, startOf(contents), lineEnd(text, endOf(contents))));
  const valuesOf = (some: ParsedYaml["documents"]): string => canonical(some.flatMap(({ value }) => value ?? []));
  return !result.problem && valuesOf(result.documents) === valuesOf(documents.toSpliced(index, 1)) ? result : undefined;
}
