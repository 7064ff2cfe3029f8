/** A row with no figure is left out. */
export type Row = [label: string, measured: number | undefined, atMost?: number];

export const format = (value: number): string =>
  value.toLocaleString("en", value < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function targetTable(title: string, rows: Row[]): string {
  const cells = rows.flatMap(([label, measured = NaN, atMost]) => {
    if (Number.isNaN(measured)) return [];
    const target = atMost === undefined ? "" : `${atMost}: ${measured <= atMost ? "met" : "**missed**"}`;
    return [[label, format(measured), target]];
  });
  return table([title, "Measured", "At most"], cells);
}
