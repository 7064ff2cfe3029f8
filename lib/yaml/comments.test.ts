import { expect, test } from "vitest";
import { withNewComments } from "./comments";

test.each([
  ["beside a value", "a: 2\n", "a: 2 # why\n", "a: 2 # why\n"],
  ["above a key", "z: 0\na: 2\n", "# old\nb: 1\n# why\na: 2\n", "z: 0\n# why\na: 2\n"],
  ["inside a map", "m:\n  a: 2\n", "m:\n  # why\n  a: 2\n", "m:\n  # why\n  a: 2\n"],
  ["in a list", "l:\n  - a\n  - b\n", "l:\n  - a\n  - b # why\n", "l:\n  - a\n  - b # why\n"],
  ["of a key that stays behind", "a: 2\n", "b: 1 # why\na: 2\n", "# why\n\na: 2\n"],
  ["that the target has", "a: 2 # why\n", "a: 2 # why\n", "a: 2 # why\n"],
])("a new comment %s arrives once", (_, target, edited, expected) => {
  expect(withNewComments(target, "# old\nb: 1\n", edited)).toBe(expected);
});
