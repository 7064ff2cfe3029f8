import { expect, test } from "vitest";
import { bounded } from "./bounded";

test("work that does not end is given up", () => {
  expect(() => bounded("Matching", () => /^(a+)+$/.test(`${"a".repeat(80)}b`), 100)).toThrow(
    "Matching took more than 0.1 seconds.",
  );
});

test("other work gives its result, or its own error", () => {
  expect(bounded("Adding", () => 1 + 1)).toBe(2);
  expect(() => bounded("Parsing", () => JSON.parse("{"))).toThrow(SyntaxError);
});
