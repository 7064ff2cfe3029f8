import { jsonEqual } from "@/lib/kube/json";
import { type ArrayChange, diffArrays } from "diff";

/** What one side has made of a line of the base: the lines that it put before it, and the line itself, unless removed. */
interface Fate {
  before: string[];
  line?: string;
}

/** Past this many changed lines, a diff would hold up the page. */
const MOST_CHANGES = 1000;

function changesOf(
  base: string[],
  lines: string[],
  comparator?: (a: string, b: string) => boolean,
): ArrayChange<string>[] {
  return (
    diffArrays(base, lines, { comparator, maxEditLength: MOST_CHANGES }) ?? [
      { value: base, count: base.length, removed: true, added: false },
      { value: lines, count: lines.length, removed: false, added: true },
    ]
  );
}

/** A line that is changed keeps its key, or stays a comment. */
function isSameKey(a: string, b: string): boolean {
  return a.replace(/(?<=[:#]).*/, "") === b.replace(/(?<=[:#]).*/, "");
}

/** One for each line of the base, and a last one for what follows them. */
function fatesOf(base: string[], text: string): Fate[] {
  const changes = changesOf(base, text.split("\n")).flatMap((change, i, all) => {
    const [previous, next] = [all[i - 1], all[i + 1]];
    if (change.added && previous?.removed) return [];
    if (!change.removed || !next?.added) return change;
    // The keys of two items of a list look alike, and are not the same.
    const hasItem = [...change.value, ...next.value].some((line) => /^\s*- /.test(line));
    return hasItem ? [change, next] : changesOf(change.value, next.value, isSameKey);
  });
  const fates: Fate[] = [];
  let before: string[] = [];
  for (const { added, removed, value } of changes)
    if (added) before = [...value];
    else for (const line of value) fates.push({ before: before.splice(0), line: removed ? undefined : line });
  return [...fates, { before }];
}

/** Where both open the same map or list, its key stands once. */
function joinAdded(own: string[], other: string[]): string[] {
  if (jsonEqual(own, other)) return own;
  const firstOwn = other.findIndex((line, i) => line !== own[i] || !/^\s*(#.*|[^\s-].*:)?$/.test(line));
  return firstOwn === -1 ? own : [...own, ...other.slice(firstOwn)];
}

/** Both sides' lines of YAML, letter for letter. Unlike git's merge it takes changes that touch. On a shared line, mine wins. */
export function mergeLines(base: string, mine: string, theirs: string): string {
  const lines = base.split("\n");
  const others = fatesOf(lines, theirs);
  return fatesOf(lines, mine)
    .flatMap((own, i) => {
      const other = others[i] ?? own;
      return joinAdded(own.before, other.before).concat((own.line === lines[i] ? other.line : own.line) ?? []);
    })
    .join("\n");
}
