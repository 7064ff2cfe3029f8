import fc from "fast-check";
import { expect, it } from "vitest";
import { parseYaml } from "./parse";
import { readYaml, writeYaml } from "./values";
import { toYaml } from "./write";

const WORDS = "y No ON off ~ null 0755 0o7 0x1F 1_000 1e3 .5 1. +1 -0 .inf 1:30 2024-01-01 << = a".split(" ");
const text = fc.oneof(
  fc.constantFrom(...WORDS),
  fc.string({ unit: fc.constantFrom(..."ab1 \n\t:#-'\"&*!|>{}[],?%\\é\u0085") }),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.integer(), fc.constantFrom(true, false, null, 0.5, 1e21)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const valuesOf = (source: string) => parseYaml(source).documents.map((one) => one.value);

it.each([
  ...WORDS.map((word) => `a: ${word}\nb: [${word}]\n${word === "<<" ? "c" : word}: "${word}"`),
  "a: 1\na: 2",
  "base: &base {a: 1}\nb:\n  <<: *base",
  "a: !!str 1\nb: !!int '2'",
  "? a\n: b",
  "__proto__: {a: 1}",
  "\uFEFFa: 1\r\n---\r\n---\r\nb: |\r\n  c\r\n",
  "a: [\n1]",
  "# nothing",
])("reads %j as the full parser does", (source) => {
  expect(readYaml(source)).toEqual({ values: valuesOf(source) });
});

it.each(["a: {{ b }}", "a: [1", "a:\n\tb: 1", "a: *b", 'a: "\\/"', `${"[".repeat(200)}${"]".repeat(200)}`])(
  "gives the full parser's problem with %j",
  (source) => {
    expect(readYaml(`ok: 1\n---\n${source}`).problem).toEqual(parseYaml(`ok: 1\n---\n${source}`).problem);
    expect(readYaml(source).problem).toBeDefined();
  },
);

it("refuses aliases that expand without end, and a text over the limit", () => {
  const levels = Array.from({ length: 9 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`);
  expect(readYaml(["a0: &a0 [x]", ...levels].join("\n")).problem?.message).toContain("Aliases expand");
  expect(readYaml("a: 1", 3).problem?.message).toContain("over the limit");
});

it("reads back what either library writes", () => {
  fc.assert(
    fc.property(value, (given) => {
      expect(readYaml(toYaml({ given })).values).toEqual([{ given }]);
      expect(readYaml(writeYaml({ given })).values).toEqual([{ given }]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("quotes each text that Go would read as something else", () => {
  expect(valuesOf(writeYaml(WORDS))).toEqual([WORDS]);
});
