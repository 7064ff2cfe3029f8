import { isTraceLine, preambleLength } from "@/lib/diagnose/log-digest";

/** One row of the viewer: the line at `index`, or `folded` trace lines from there on. */
export interface LogRow {
  index: number;
  folded?: number;
}

/** Folds each run of shell trace, but for the runs in `opened` (by first line) and the lines in `revealed`. */
export function foldLog(
  lines: readonly string[],
  opened: ReadonlySet<number> | "all",
  revealed: ReadonlySet<number>,
): LogRow[] {
  const preamble = preambleLength(lines);
  const isFoldable = (i: number): boolean =>
    opened !== "all" && !revealed.has(i) && (i < preamble || isTraceLine(lines[i] ?? ""));
  const rows: LogRow[] = [];
  for (let index = 0; index < lines.length;) {
    let end = index;
    while (end < lines.length && isFoldable(end)) end++;
    if (end - index > 1 && opened !== "all" && !opened.has(index)) rows.push({ index, folded: end - index });
    else for (let i = index; i < Math.max(end, index + 1); i++) rows.push({ index: i });
    index = Math.max(end, index + 1);
  }
  return rows;
}

export function matchingLines(lines: readonly string[], search: string): number[] {
  const needle = search.toLowerCase();
  return needle ? [...lines.keys()].filter((i) => lines[i]?.toLowerCase().includes(needle)) : [];
}
