import fc from "fast-check";
import { expect, it } from "vitest";
import { applyDelta, deltasFrom } from "./delta";

it("gives back any text", () => {
  const text = fc
    .array(fc.constantFrom("", "a", "b", "a line that tells", "another that tells"))
    .map((lines) => lines.join("\n"));
  fc.assert(
    fc.property(text, text, (base, other) => applyDelta(base, deltasFrom(base)(other), Infinity) === other),
    { seed: 1, numRuns: 500 },
  );
});

it("holds only what changed", () => {
  const lines = Array.from({ length: 1000 }, (_, i) => `this is line ${i}`);
  const edited = lines.with(10, "changed").toSpliced(500, 100, "added", "too");
  expect(deltasFrom(lines.join("\n"))(edited.join("\n"))).toEqual([
    [0, 10],
    "changed",
    [11, 489],
    "added",
    "too",
    [600, 400],
  ]);
});

it("refuses to grow past the limit", () => {
  expect(applyDelta("x".repeat(100), Array(20).fill([0, 1]), 1000)).toBeUndefined();
});
