import fc from "fast-check";
import { expect, test } from "vitest";
import { foldLog, matchingLines } from "./fold";

const LOG = ["if true; then", "set +v -x", "+ a", "output", "+ b", "more", "+ c", "++ d", "+ e", "Error: x"];

test("the script's preamble and each run of trace fold, but not a single line", () => {
  expect(foldLog(LOG, new Set(), new Set())).toEqual([
    { index: 0, folded: 3 },
    { index: 3 },
    { index: 4 },
    { index: 5 },
    { index: 6, folded: 3 },
    { index: 9 },
  ]);
});

test("search ignores case, and takes its text literally", () => {
  expect([matchingLines(LOG, "ERROR"), matchingLines(LOG, "++"), matchingLines(LOG, "")]).toEqual([[9], [7], []]);
});

test("every line is in exactly one row, and a revealed line in one of its own", () => {
  const indexes = fc.uniqueArray(fc.nat(30));
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...LOG), { maxLength: 30 }), indexes, indexes, (lines, opened, revealed) => {
      const rows = foldLog(lines, new Set(opened), new Set(revealed));
      expect(rows.flatMap(({ index, folded = 1 }) => Array.from({ length: folded }, (_, i) => index + i))).toEqual([
        ...lines.keys(),
      ]);
      for (const index of revealed.filter((one) => one < lines.length)) expect(rows).toContainEqual({ index });
    }),
    { seed: 1 },
  );
});
