import fc from "fast-check";
import { expect, test } from "vitest";
import { spanOf } from "./locate";
import { parseYaml } from "./parse";

test.each([
  ['a:\n  b: [\n  "x",\n  z\n]\n  c: 1', { a: { b: ["x", "z"], c: 1 } }],
  ["a:\n  b: [\n    {\n      c: 1\n  }\n  ]", { a: { b: [{ c: 1 }] } }],
  ['a: [\n\t"x"\n]', { a: ["x"] }],
  ['a: "b\nc"\nd: |\n  e\nf: g\n  h', { a: "b c", d: "e\n", f: "g h" }],
  [`- a: '{\n  "x": 1\n}'\n- b`, [{ a: '{ "x": 1 }' }, "b"]],
])("reads the unindented lines of %j", (text, value) => {
  expect(parseYaml(text).documents.map((one) => one.value)).toEqual([value]);
});

test.each([
  ["a: 1\nb: [x\nc: 1\nd: [2]\n", 2, "bracket is never closed"],
  ["a: [\n1\n]\nb:\n  c: {x: 1,\n  d: 2\ne:\n- f\n", 5, "bracket is never closed"],
  ["a: [x,\n---\nb]\n", 1, "bracket is never closed"],
  ['a: 1\nb: ["x,\n  z]\nc: 1\n', 2, "quote is never closed"],
  ['a: "x\nb: 1\nc: "z"\n', 1, "quote is never closed"],
  ["a: 'x\nz'\nb: 'x\nc: 1\n", 3, "quote is never closed"],
  ['a: [\n"x"\n"z"\n]\n', 3, "missing"],
  ["a: [\n1\n]\nb: c: d\n", 4, "colon"],
])("still refuses %j", (text, line, words) => {
  expect(parseYaml(text).problem).toMatchObject({ line, message: expect.stringContaining(words) });
});

test("indentation inside brackets and quotes changes neither values nor places", () => {
  const { node } = fc.letrec<{ node: string }>((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("1", "p", '"p~q"', "'p:~- q'", '"]~#"'),
      fc.array(tie("node"), { maxLength: 3 }).map((items) => `[~${items.join(",~")}~]`),
      fc.array(tie("node"), { maxLength: 3 }).map((items) => `{~${items.map((one, i) => `k${i}: ${one}`).join(",~")}}`),
    ),
  }));
  const property = fc.property(node, node, fc.infiniteStream(fc.nat(6)), (first, second, indents) => {
    const form = `a:\n  - b: ${first}\n    c: |\n      d\n  - ${second}\nlast: 1\n`;
    const text = form.replaceAll("~", () => `\n${" ".repeat(indents.next().value)}`);
    const [read] = parseYaml(text).documents;
    expect(read?.value).toEqual(parseYaml(form.replaceAll("~", " ")).documents[0]?.value);
    expect(read && spanOf(read.document, ["last"]).from).toBe(text.indexOf("last"));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
