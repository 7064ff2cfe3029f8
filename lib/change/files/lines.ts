import { decodeText, normalizeText } from "@/lib/yaml/decode";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { diffArrays } from "diff";

/** A file as lines, so that those which nobody meant to change keep their very bytes. */

const DIFF_TIMEOUT_MS = 2000;
const MAX_CONTEXT = 20;
const BOM = "\xEF\xBB\xBF";

export function textOf(bytes: Uint8Array): string {
  return normalizeText(decodeText(bytes));
}

function linesOf(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
}

interface Hunk {
  at: number;
  removed: number;
  added: string[];
}

function hunksOf(before: string[], after: string[]): Hunk[] {
  const parts = diffArrays(before, after, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [{ at: 0, removed: before.length, added: after }];
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const last = hunks.at(-1);
    if (added || removed) {
      const hunk = last && last.at + last.removed === at ? last : { at, removed: 0, added: [] };
      if (hunk !== last) hunks.push(hunk);
      if (added) hunk.added = value;
      else hunk.removed += value.length;
    }
    if (!added) at += value.length;
  }
  return hunks;
}

function withHunks(lines: string[], hunks: Hunk[]): string {
  const parts = hunks.map(({ at, added }, i) => {
    const previous = hunks[i - 1];
    return lines.slice(previous ? previous.at + previous.removed : 0, at).join("") + added.join("");
  });
  const last = hunks.at(-1);
  return parts.join("") + lines.slice(last ? last.at + last.removed : 0).join("");
}

/** The file with this text. New lines end as most of its lines do. UTF-16, which no server reads, becomes UTF-8. */
export function withText(file: Uint8Array, text: string): Uint8Array {
  const isUtf16 = getBOMEncoding(file)?.startsWith("utf-16");
  const whole = Buffer.from(isUtf16 ? Buffer.from(decodeText(file)) : file).toString("latin1");
  const mark = whole.startsWith(BOM) ? BOM : "";
  const raw = linesOf(whole.slice(mark.length));
  const end = raw.filter((line) => line.endsWith("\r\n")).length * 2 >= Math.max(1, raw.length - 1) ? "\r\n" : "\n";
  const encode = (line: string): string => Buffer.from(line.replace("\n", end)).toString("latin1");
  const hunks = hunksOf(linesOf(textOf(file)), linesOf(normalizeText(text)));
  const encoded = hunks.map((hunk) => ({ ...hunk, added: hunk.added.map(encode) }));
  return Buffer.from(mark + withHunks(raw, encoded), "latin1");
}

/** Where these lines stand, if that is in one place alone. */
function onlyPlaceOf(wanted: string[], lines: string[]): number | undefined {
  const places = lines.flatMap((_, at) => (wanted.every((line, i) => lines[at + i] === line) ? at : []));
  return places.length === 1 ? places[0] : undefined;
}

/** The change from `before` to `after`, made in another copy. Undefined unless each changed place is plainly there too. */
export function carriedTo(copy: string, before: string, after: string): string | undefined {
  if (copy === before || copy === after) return after;
  const [theirs, ours] = [copy, before].map((text) => linesOf(text.replace(/(?<!\n)$/, "\n"))) as [string[], string[]];
  const moved: Hunk[] = [];
  for (const hunk of hunksOf(ours, linesOf(after.replace(/(?<!\n)$/, "\n")))) {
    let at: number | undefined;
    for (let context = 0; at === undefined && context <= MAX_CONTEXT; context++) {
      const from = Math.max(0, hunk.at - context);
      const wanted = ours.slice(from, Math.max(hunk.at + hunk.removed, context > 0 ? 1 : 0));
      const place = wanted.length > 0 && onlyPlaceOf(wanted, ours) === from ? onlyPlaceOf(wanted, theirs) : undefined;
      if (place !== undefined) at = place + hunk.at - from;
    }
    const last = moved.at(-1);
    if (at === undefined || (last && at < last.at + last.removed)) return undefined;
    moved.push({ ...hunk, at });
  }
  return withHunks(theirs, moved);
}
