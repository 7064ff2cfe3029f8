import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseYaml } from "./parse";
import { setInYaml, toYaml } from "./write";

const TRICKY = [
  "yes",
  "N",
  "off",
  "~",
  "",
  "0755",
  "0o17",
  "089",
  "1_000",
  "1e3",
  "1.10",
  "12:30",
  "2024-01-02",
  "<<",
  "=",
  ".inf",
  "a\r\nb",
];
const text = fc.oneof(
  fc.constantFrom(...TRICKY),
  fc.string(),
  fc.string({ unit: fc.constantFrom("a", " ", "\n", "\t", "#", ":", "-") }),
);
const scalar = fc.oneof(text, fc.boolean(), fc.integer(), fc.constantFrom(null, 1.5, 1e21, 1e-7));
const key = text.filter((name) => name !== "__proto__");
const mapOf = <Value>(value: fc.Arbitrary<Value>) => fc.dictionary(key, value, { maxKeys: 4, noNullPrototype: true });

test("what is written means the same to the server, to YAML 1.1 and to YAML 1.2", () => {
  const property = fc.property(mapOf(fc.oneof(scalar, fc.array(scalar, { maxLength: 3 }), mapOf(scalar))), (value) => {
    const written = toYaml(value);
    expect(parseYaml(written).documents[0]?.value).toEqual(value);
    expect(parse(written, { version: "1.1" })).toEqual(value);
    expect(parse(written, { version: "1.2" })).toEqual(value);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

const FILE = "# top\na: yes # why\nb:\n  # inside\n  c: old # note\nmode: 0755\n";

test("setting a value keeps comments, order and spelling", () => {
  expect(setInYaml(FILE, ["b", "c"], "new")).toBe(FILE.replace("old", "new"));
  expect(setInYaml(FILE, ["d", "e"], "on")).toBe(`${FILE}d:\n  e: "on"\n`);
  expect(setInYaml(FILE, ["mode"], undefined)).toBe(FILE.replace("mode: 0755\n", ""));
});

test("any value that is set reads back, with the rest untouched", () => {
  const property = fc.property(scalar, (value) => {
    const changed = setInYaml(FILE, ["b", "c"], value) ?? "";
    expect(parseYaml(changed).documents[0]?.value).toEqual({ a: true, b: { c: value }, mode: 493 });
    for (const comment of ["# top", "# why", "# inside", "# note"]) expect(changed).toContain(comment);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(["a: b: c", "a: text", "a: [x]", "a: {}\n---\nb: 1"])("does not set a key in %j", (source) => {
  expect(setInYaml(source, ["a", "b"], 1)).toBeUndefined();
});

test.each(["", "# only a comment\n", "a:\n"])("sets a key in %j", (source) => {
  expect(parse(setInYaml(source, ["a", "b"], 1) ?? "")).toEqual({ a: { b: 1 } });
});

test("changes the one of two equal keys that counts", () => expect(setInYaml("a: 1\na: 2\n", ["a"], 3)).toBe("a: 3\n"));

test("leaves a merge key as it is", () => {
  const source = "a: &x\n  b: 1\nc:\n  <<: *x\n";
  expect(setInYaml(source, ["d"], 1)).toBe(`${source}d: 1\n`);
});
