/** Finds the keys above a line by indentation alone, since text that is being typed seldom parses. */

const KEY_LINE = /^( *(?:- +)?)["']?([\w./-]+)["']?:(?: |$)/;

/** The path of the mapping that a key at this indentation, after these lines, would belong to. List items count as 0. */
export function parentPathOf(linesAbove: readonly string[], line: string): (string | number)[] {
  const path: (string | number)[] = [];
  let indent = /^ *(?:- +)?/.exec(line)?.[0].length ?? 0;
  let isInItem = /^ *- /.test(line);
  for (const above of linesAbove.toReversed()) {
    if (above.startsWith("---") || indent === 0) break;
    const [, lead, key] = KEY_LINE.exec(above) ?? [];
    if (lead === undefined || key === undefined || lead.length > indent) continue;
    if (lead.length < indent) {
      path.unshift(key, ...(isInItem ? [0] : []));
      [indent, isInItem] = [lead.length, false];
    }
    isInItem ||= lead.includes("-");
  }
  return path;
}

export function keyOfLine(line: string): { key: string; from: number } | undefined {
  const [, lead, key] = KEY_LINE.exec(line) ?? [];
  return lead === undefined || key === undefined ? undefined : { key, from: lead.length };
}
