import { expect, test } from "vitest";
import { parentPathOf } from "./key-path";

test.each([
  ["spec:\n  chart: a\n  re", ["spec"]],
  ["spec:\n  valuesContent: |-\n    image:\n\n      # note\n      ta", ["spec", "valuesContent", "image"]],
  ["spec:\n  authSecret:\n    name: a\n  ver", ["spec"]],
  ["spec:\n  valuesSecrets:\n    - name: a\n      ke", ["spec", "valuesSecrets", 0]],
  ["spec:\n  valuesSecrets:\n  - na", ["spec", "valuesSecrets", 0]],
  ["spec:\n  chart: a\n---\n  x", []],
  ["spec:\n  chart: a\nme", []],
])("the last line of %j belongs to %j", (text, path) => {
  const lines = text.split("\n");
  expect(parentPathOf(lines.slice(0, -1), lines.at(-1))).toEqual(path);
});
