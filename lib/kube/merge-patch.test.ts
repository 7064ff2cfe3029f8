import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { applyMergePatch, createMergePatch } from "./merge-patch";
import type { JsonMap } from "./types";

/** A merge patch cannot set a null, so none is generated outside lists. */
const map = fc.letrec((tie) => ({
  map: fc.dictionary(fc.constantFrom("a", "b", "constructor"), tie("value"), { noNullPrototype: true }),
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(0, "", "x", false), fc.array(fc.constantFrom(1, null)), tie("map")),
})).map as fc.Arbitrary<JsonMap>;

describe("merge patches", () => {
  it("turn one object into the other", () => {
    fc.assert(
      fc.property(map, map, (before, after) => {
        expect(JSON.parse(JSON.stringify(applyMergePatch(before, createMergePatch(before, after))))).toEqual(after);
      }),
      { seed: 7, numRuns: 300 },
    );
  });

  it("hold only what changed", () => {
    expect(createMergePatch({ a: { b: 1, c: 1, d: 1 }, e: [1] }, { e: [1], a: { b: 1, c: 2 } })).toEqual({
      a: { c: 2, d: null },
    });
  });
});
