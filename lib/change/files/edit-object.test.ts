import { applyMergePatch } from "@/lib/kube/merge-patch";
import { parseYaml } from "@/lib/yaml/parse";
import { toYaml } from "@/lib/yaml/write";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { entriesFor, withObjectEdit } from "./edit-object";
import { carriedTo, textOf, withText } from "./lines";

const ref = { apiVersion: "helm.cattle.io/v1", kind: "HelmChart", namespace: "default", name: "a" };
const HEAD = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: a}\n";
const objectIn = (text) => entriesFor(parseYaml(text), ref)[0].value;
const edited = (text, patch, from = objectIn(text)) =>
  withObjectEdit(text, { ref, from, to: applyMergePatch(from, patch) }, "a.yaml");

describe("an edit of one object", () => {
  test.each([
    [
      "keeps quotes and a comment",
      "spec:\n    version:   '1.0'  # pinned\n",
      { version: "1.10" },
      "spec:\n    version:   '1.10'  # pinned\n",
    ],
    ["quotes what would be a number", "spec:\n  version: x\n", { version: "1.10" }, 'spec:\n  version: "1.10"\n'],
    [
      "adds above a closing comment",
      "spec:\n   chart: a\n\n# end\n",
      { bootstrap: true },
      "spec:\n   chart: a\n   bootstrap: true\n\n# end\n",
    ],
    ["fills an empty key", "spec: # later\n", { chart: "a" }, "spec: # later\n  chart: a\n"],
    ["fills an empty map", "spec:\n  set: {}\n", { set: { "a.b": 1 } }, "spec:\n  set:\n    a.b: 1\n"],
    ["adds to a file with no last line feed", "spec:\n  chart: a", { repo: "b" }, "spec:\n  chart: a\n  repo: b\n"],
    ["leaves a last block its text", "spec:\n  valuesContent: |\n    a: 1", { repo: "b" }, /repo: b/],
    [
      "removes a key, and its shadow",
      "spec:\n  repo: a\n  # kept\n  chart: a\n  repo: b\n",
      { repo: null },
      "spec:\n  # kept\n  chart: a\n",
    ],
    [
      "leaves a map that it empties",
      "spec:\n  set:\n    a: 1\n  chart: a\n",
      { set: { a: null } },
      "spec:\n  set: {}\n  chart: a\n",
    ],
    [
      "keeps a block's depth",
      "spec:\n  valuesContent: |- # v\n      a: 1\n      b: 2\n\n  chart: a\n",
      { valuesContent: "a: 1\nb: 3" },
      "spec:\n  valuesContent: |- # v\n      a: 1\n      b: 3\n\n  chart: a\n",
    ],
    [
      "stays in a flow map",
      "spec: {chart: a, repo: b}\n",
      { repo: null, version: "1" },
      'spec: {chart: a, "version": "1"}\n',
    ],
    [
      "overrides a merged key",
      "x: &x {chart: a}\nspec:\n  <<: *x\n",
      { chart: "b" },
      "x: &x {chart: a}\nspec:\n  <<: *x\n  chart: b\n",
    ],
    [
      "spells out an alias",
      "x: &x {a: 1}\nspec:\n  set: *x\n",
      { set: { b: 2 } },
      "x: &x {a: 1}\nspec:\n  set:\n    a: 1\n    b: 2\n",
    ],
  ])("%s", (_, before, spec, after) => {
    const result = edited(HEAD + before, { spec });
    expect(result).toEqual(typeof after === "string" ? HEAD + after : expect.stringMatching(after));
    expect(objectIn(result)).toEqual(applyMergePatch(objectIn(HEAD + before), { spec }));
  });

  test("keeps JSON as JSON, and finds an item of a List", () => {
    const listOf = (spec) => ({ kind: "List", items: [{ kind: "Secret" }, { ...objectIn(HEAD), spec }] });
    const text = JSON.stringify(listOf({ chart: "a", repo: "b" }), null, 2);
    expect(edited(text, { spec: { chart: "c", repo: null, bootstrap: true } })).toBe(
      JSON.stringify(listOf({ chart: "c", bootstrap: true }), null, 2),
    );
  });

  test("gives a copy with other values only the key that changed", () => {
    const fileOf = (values) =>
      `${HEAD}spec:\n  valuesContent: |\n    mtu:   9000 # jumbo\n    list:\n    - a\n${values}`;
    const seen = { spec: { valuesContent: "mtu: 1400\nold: 1\n" } };
    expect(edited(fileOf("    old: 1\n"), { spec: { valuesContent: "mtu: 1400\nnew: 2\n" } }, seen)).toBe(
      fileOf("    new: 2\n"),
    );
  });

  test.each([
    [
      "- name: TZ # zone\n  value: a\n- name: DNS\n  value: own\n",
      "[{name: TZ, value: a}, {name: DNS, value: x}]",
      "[{name: TZ, value: b}, {name: DNS, value: x}]",
      "- name: TZ # zone\n  value: b\n- name: DNS\n  value: own\n",
    ],
    ["  - own\n  - old\n", "[theirs, old]", "[theirs, new]", "  - own\n  - new\n"],
  ])("leaves a copy's own items in the list %j", (own, seen, wanted, result) => {
    const fileOf = (items) => `${HEAD}spec:\n  valuesContent: |\n${`env:\n${items}`.replace(/^(?=.)/gm, "    ")}`;
    const [from, patch] = [seen, wanted].map((list) => ({ spec: { valuesContent: `env: ${list}\n` } }));
    expect(edited(fileOf(own), patch, from)).toBe(fileOf(result));
  });

  test("writes a Secret's key where the file has it", () => {
    const secret = { apiVersion: "v1", kind: "Secret", namespace: "default", name: "a" };
    const text = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: old\n";
    const edit = { ref: secret, from: { data: { password: btoa("old") } }, to: { data: { password: btoa("new") } } };
    expect(withObjectEdit(text, edit, "a.yaml")).toBe(text.replace("old", "new"));
  });

  test("removes an object, and leaves its neighbours", () => {
    expect(withObjectEdit(`# top\n${HEAD}---\nkind: B\n`, { ref, from: {} }, "a.yaml")).toBe("# top\n---\nkind: B\n");
  });

  test.each([
    [`${HEAD}spec:\n  chart: &c a\n  repo: *c\n`, "shares spec.chart"],
    [`${HEAD}---\n${HEAD}`, "more than once"],
    [`${HEAD}spec: [\n`, "not valid YAML at line 4"],
  ])("refuses %j", (text, reason) => expect(() => edited(text, { spec: { chart: "b" } }, {})).toThrow(reason));

  test("changes the object as asked, and no byte of any other line", () => {
    const words = fc.constantFrom(
      "a",
      "yes",
      "1.10",
      "",
      " x",
      "a: b",
      "#",
      "it's",
      "é",
      "---",
      "x\ny",
      "x\n\n",
      " x\ny\n",
      "\tx\n",
    );
    const scalar = fc.oneof(words, fc.integer(), fc.boolean());
    const value = fc.oneof(
      scalar,
      fc.array(scalar, { maxLength: 2 }),
      fc.dictionary(words, scalar, { maxKeys: 2, noNullPrototype: true }),
    );
    const fieldsOf = (one) => fc.dictionary(fc.constantFrom("p", "q", "r", "s"), one, { noNullPrototype: true });
    const style = fc.record({
      depth: fc.integer({ min: 1, max: 4 }),
      end: fc.constantFrom("\n", "\r\n"),
      mark: fc.constantFrom("", "\uFEFF"),
    });
    fc.assert(
      fc.property(fieldsOf(value), fieldsOf(fc.option(value)), style, (spec, patch, { depth, end, mark }) => {
        const saved = (text) => text.replaceAll("\n", end);
        const blockOf = (key) =>
          saved(`# about ${key}\n${toYaml({ [key]: spec[key] })}`.replace(/^(?=.)/gm, " ".repeat(depth)));
        const [top, bottom] = [
          mark + saved(`# top\nkind:  Other\n---\n${HEAD}spec:\n`),
          saved("--- # next\nkind:   'Last'"),
        ];
        const file = Buffer.from(
          `${top}${" ".repeat(depth)}${saved("z: 0\n")}${Object.keys(spec).map(blockOf).join("")}${bottom}`,
        );
        const bytes = withText(file, edited(textOf(file), { spec: patch }));
        const [was, now] = [file, bytes].map((one) => objectIn(textOf(one)).spec);
        // An empty map that has nothing to lose need not be written.
        const withoutEmpty = (map) =>
          Object.entries(map)
            .filter(([, one]) => JSON.stringify(one) !== "{}")
            .sort();
        expect(withoutEmpty(now)).toEqual(withoutEmpty(applyMergePatch(was, patch)));
        const result = bytes.toString();
        expect([result.startsWith(top), result.endsWith(bottom)]).toEqual([true, true]);
        for (const key of Object.keys(spec)) expect(result).toContain(key in patch ? `# about ${key}` : blockOf(key));
        expect(result.replaceAll(end, "")).not.toMatch(/[\r\n]/);
      }),
      { seed: 15, numRuns: 200 },
    );
  });
});

describe("a file's lines", () => {
  test("keep bytes that are not UTF-8, and mixed ends", () => {
    const file = Buffer.from("# caf\xe9\r\na: 1\nb: 2\r\n", "latin1");
    expect(withText(file, textOf(file).replace("2", "3")).toString("latin1")).toBe("# caf\xe9\r\na: 1\nb: 3\r\n");
  });

  test("become UTF-8 from UTF-16", () => {
    expect(withText(Buffer.from("\uFEFFa: é\r\n", "utf16le"), "a: é\nb: 1\n").toString()).toBe("a: é\r\nb: 1\r\n");
  });

  test.each([
    ["# two\na: 1\nb: {{ X }}\nc: 9\n", "# two\na: 1\nb: 2\nc: 9\n"],
    ["a: 1\nb: {{ Y }}\nc: 3\n", undefined],
    ["x: 1\nb: {{ X }}\n---\ny: 1\nb: {{ X }}\n", undefined],
    ["x: 1\nb: {{ X }}\n---\na: 1\nb: {{ X }}\n", "x: 1\nb: {{ X }}\n---\na: 1\nb: 2\n"],
  ])("take a change to the copy %j only where its place is certain", (copy, result) => {
    expect(carriedTo(copy, "a: 1\nb: {{ X }}\nc: 3\n", "a: 1\nb: 2\nc: 3\n")).toBe(result);
  });
});
