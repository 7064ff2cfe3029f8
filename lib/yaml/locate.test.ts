import { expect, test } from "vitest";
import { positionInString, spanOf } from "./locate";
import { parseYaml } from "./parse";

const TEXT = 'a:\n  list: [x, y2]\n  block: |-\n    one\n    two: 2\n  quoted: "one\\ntwo"\n';
const { document } = parseYaml(TEXT).documents[0]!;

test.each([
  [["a", "list"], "key", "list"],
  [["a", "list", 1], "value", "y2"],
  [["a", "absent", "deeper"], "key", "a"],
] as const)("finds %j", (path, part, expected) => {
  const { from, to } = spanOf(document, path, part);
  expect(TEXT.slice(from, to)).toBe(expected);
});

test.each([
  ["block", { line: 5, column: 10 }],
  ["quoted", { line: 6, column: 11 }],
])("maps a position inside a %s string to the file", (key, expected) => {
  expect(positionInString(TEXT, document, ["a", key], { offset: 9, line: 2, column: 6 })).toMatchObject(expected);
});
