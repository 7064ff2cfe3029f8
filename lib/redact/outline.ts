import type { JsonMap } from "@/lib/kube/types";
import { type Holder, mayBeSecret, secrecyOf, TOP } from "./secrecy";

/** Masks YAML that stands in a string, a template or a log. That may not parse, so it is read by its indentation. */

interface Entry {
  line: number;
  /** Where the key starts, or for a list's item, its dash. */
  column: number;
  /** Undefined for an item, and for a line of plain text. */
  key?: string;
  /** What follows the key on its line. */
  value: string;
  children: Entry[];
}

const KEY = /^["']?([\w./-]{1,253})["']?:(?:\s+|$)/;
/** The value stands on the lines below. */
const BLOCK = /^(?:[|>][-+\d]*)?\s*(?:#.*)?$/;
/** A comment, or a line that holds only a template's action. */
const NOT_CONTENT = /^(?:#|\uE000\d+\uE001\s*$)/;
const MAX_DEPTH = 100;

function outlineOf(lines: string[]): Entry[] {
  const documents: Entry[] = [];
  let open: Entry[] = [];
  const add = (entry: Entry, isItem: boolean): void => {
    // An item may stand at the column of the key that holds its list.
    const holds = ({ column, key, value }: Entry): boolean =>
      column < entry.column || (isItem && column === entry.column && key !== undefined && value === "");
    while (open.length > MAX_DEPTH || (open.length > 0 && !holds(open[open.length - 1] as Entry))) open.pop();
    open.at(-1)?.children.push(entry);
    open.push(entry);
  };
  lines.forEach((text, line) => {
    if (line === 0 || text.startsWith("---")) {
      open = [{ line, column: -1, value: "", children: [] }];
      documents.push(...open);
    }
    let column = text.search(/\S/);
    if (column === -1 || NOT_CONTENT.test(text.slice(column))) return;
    if (text.startsWith("- ", column)) {
      add({ line, column, value: "", children: [] }, true);
      column += 1 + text.slice(column + 1).search(/\S|$/);
    }
    const [prefix = "", key] = KEY.exec(text.slice(column)) ?? [];
    add({ line, column, key, value: text.slice(column + prefix.length).trimEnd(), children: [] }, false);
  });
  return documents;
}

function plainValueOf({ value, children }: Entry): JsonMap[string] {
  if (!BLOCK.test(value))
    return /^[[{]/.test(value)
      ? []
      : value
          .replace(/\s#.*/, "")
          .trimEnd()
          .replace(/^["']|["'],?$/g, "");
  return /^[|>]/.test(value) ? "a block of text" : children.length > 0 ? {} : "";
}

/** `hideValue` is given a value as it is written, and says for itself whether that is only prose. */
export function maskOutline(text: string, hideValue: (value: string, isCertain: boolean) => string): string {
  if (!/:(?: |\r?\n)/.test(text) || !text.includes("\n")) return text;
  const lines = text.split("\n");
  const visit = ({ children }: Entry, holder: Holder): void => {
    if (!children.some(({ key }) => (key ? mayBeSecret(key, holder) : holder.secrecy !== "none"))) {
      for (const entry of children)
        if (entry.children.length > 0) visit(entry, { key: entry.key ?? holder.key, secrecy: "none" });
      return;
    }
    const map = Object.fromEntries(children.flatMap((entry) => (entry.key ? [[entry.key, plainValueOf(entry)]] : [])));
    for (const entry of children) {
      const { line, key, value } = entry;
      // A template can give a key twice, once in each branch.
      if (key) map[key] = plainValueOf(entry);
      const secrecy = key ? secrecyOf(key, map, holder) : holder.secrecy;
      const isBlock = /^[|>]/.test(value) && BLOCK.test(value);
      const isCertain = secrecy === "certain" || key === "value";
      // Helm lists a chart's faults under the chart's name, which may be `external-secrets`.
      const isSentence = !isCertain && /^[^"']\S* \S+ \S/.test(value.replace(/ #.*/, ""));
      if (secrecy !== "none" && !isSentence && !BLOCK.test(value)) {
        const source = lines[line] ?? "";
        const at = source.lastIndexOf(value);
        lines[line] = source.slice(0, at) + hideValue(value, isCertain) + source.slice(at + value.length);
      }
      visit(entry, { key: key ?? holder.key, secrecy: isBlock && secrecy !== "none" ? "certain" : secrecy });
    }
  };
  for (const document of outlineOf(lines)) visit(document, TOP);
  return lines.join("\n");
}
