import { expect, test } from "vitest";
import { parseYaml } from "./parse";
import { toYaml } from "./write";

test.each([
  ["a: 1\n\t\nb: 2", 2, "tab"],
  ["a:\n  b: 1\n  \t# c\n  d: 2", 3, "tab"],
  ['a: "1"\n   \t\nb: 2', 2, "tab"],
  ["\t# c\na: 1", 1, "tab"],
  ["a: [b\n\tc]", 2, "tab"],
  ["a:\n-\tb", 2, "follows the dash"],
  ['a: "x\\/z"', 1, "backslash"],
  ["a: 1 # \x1b", 1, "control character"],
  ["%YAML 1.2\n---\na: 1", 1, "%YAML"],
  ["a: 1\n---\nb: |\n  \x07\n---\nc: 1", 4, "control character"],
])("refuses %j as Go does", (text, line, words) => {
  expect(parseYaml(text).problem).toMatchObject({ line, message: expect.stringContaining(words) });
});

test("keeps the documents before a refusal", () => {
  expect(parseYaml("a: 1\n---\nb: 1\n\t\nc: 1").documents).toHaveLength(1);
});

test.each([
  "a:\t1\t# c\nb: 2\t",
  "a: 1\n \t\nb: 2",
  "a: |\n  b\n  \t\n  -\tc",
  'a: [\n\t"b",\n\t\n\tc\n]',
  'a: "b\n\tc"',
  `a: "\\\\/"\nb: '\\/'\nc: \\/`,
  '{\n\t"a": "\\/"\n}\n\t\n',
  "\t# c\n---\na: 1\n---\n\t\n",
  "a: '%YAML 1.2'",
])("accepts %j", (text) => expect(parseYaml(text).problem).toBeUndefined());

test("nothing that is written is refused", () => {
  const value = { a: "\x1b\x7f\x80\n\\/" };
  expect(parseYaml(toYaml(value)).documents[0]?.value).toEqual(value);
});
