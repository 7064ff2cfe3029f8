import fc from "fast-check";
import { expect, test } from "vitest";
import { parseYaml, YAML_LIMITS } from "./parse";

const valuesOf = (text: string): unknown[] => parseYaml(text).documents.map(({ value }) => value);

test.each([
  ["yes", true],
  ["Off", false],
  ["n", false],
  ['"yes"', "yes"],
  ["0755", 493],
  ["1_000", 1000],
  ["1.10", 1.1],
  ["1.2.3", "1.2.3"],
  ["2024-01-02", "2024-01-02"],
  ["12:30", "12:30"],
  ["~", null],
])("reads %s as the server does", (text, value) => expect(valuesOf(`a: ${text}`)).toEqual([{ a: value }]));

test("follows merge keys, and lets the last of two keys win", () => {
  expect(valuesOf("a: &x {b: 1}\nc: {<<: *x, d: 1, d: 2}")).toEqual([{ a: { b: 1 }, c: { b: 1, d: 2 } }]);
});

test("a byte order mark and CRLF change nothing", () => {
  expect(valuesOf("\uFEFFa: |\r\n  b\r\n---\r\n")).toEqual([{ a: "b\n" }, null]);
});

const bomb = Array.from({ length: 9 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join("\n");

test.each([
  ["a tab", "a:\n\tb: 1", 2, "tab"],
  ["a tab in a block", "a: |\n  b\n\t  c", 3, "tab"],
  ["an open quote", 'a: 1\nb: "hunter2\nc: 3\nd: 4\n', 2, "never closed"],
  ["a code fence", "```yaml\na: 1\n```", 1, "code fence"],
  ["a comment in JSON", '// saved\n{"a": 1}', 1, "no comments"],
  ["a no-break space", "a:\u00a01\nb: 2", 1, "no-break space"],
  ["a second colon", "a: 1\n---\nb: hunter2: c", 3, "colon"],
  ["an unknown alias", "a: *hunter2", 1, "names no anchor"],
  ["an alias loop", "a: &a [*a]", 1, "refers to itself"],
  ["an alias bomb", `a0: &a0 x\n${bomb}`, 1, "Aliases expand"],
  ["deep nesting", "[".repeat(50_000), 1, "Nesting"],
  ["too much text", " ".repeat(YAML_LIMITS.length + 1), 1, "limit of 8 MiB"],
])("refuses %s", (_, text, line, words) => {
  const { problem } = parseYaml(text);
  expect(problem).toMatchObject({ line, message: expect.stringContaining(words) });
  expect(problem?.message).not.toContain("hunter2");
});

test("never throws", () => {
  const piece = fc.constantFrom(
    "a",
    ": ",
    "\n",
    " ",
    "- ",
    "[",
    "]",
    "{",
    "}",
    "&a ",
    "*a",
    "<<",
    "!!int ",
    "|",
    '"',
    "---",
    "%",
    "? ",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => void parseYaml(pieces.join(""))),
    { seed: 1, numRuns: 1000 },
  );
});
