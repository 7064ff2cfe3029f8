import fc from "fast-check";
import { expect, test } from "vitest";
import { toYaml } from "@/lib/yaml/write";
import { objectIn, rebase } from "./rebase";

const withSpec = (spec: object) => toYaml({ spec });

test("their change joins mine, and my comment stays", () => {
  const { text, clashes } = rebase(
    "spec:\n  chart: a\n",
    "spec:\n  chart: b # why\n",
    "spec:\n  chart: a\n  bootstrap: true\n",
  );
  expect([text, clashes]).toEqual(["spec:\n  chart: b # why\n  bootstrap: true\n", []]);
});

test("changes to different lines of the values are both kept", () => {
  const [base, mine, theirs] = ["a: 1\nb: 1\nc: 1\nd: 1\n", "a: 2\nb: 1\nc: 1\nd: 1\n", "a: 1\nb: 1\nc: 1\nd: 3\n"].map(
    (valuesContent) => withSpec({ valuesContent }),
  );
  expect(objectIn(rebase(base, mine, theirs).text)).toEqual({ spec: { valuesContent: "a: 2\nb: 1\nc: 1\nd: 3\n" } });
});

test("a field that I changed stays mine, one that I did not becomes theirs, and a clash is named", () => {
  const spec = fc.dictionary(fc.constantFrom("chart", "repo", "version"), fc.constantFrom("a", "b", "1.10"), {
    noNullPrototype: true,
  });
  fc.assert(
    fc.property(spec, spec, spec, (base, mine, theirs) => {
      const { text, clashes } = rebase(withSpec(base), withSpec(mine), withSpec(theirs));
      for (const key of ["chart", "repo", "version"]) {
        expect(objectIn(text).spec[key]).toBe(mine[key] === base[key] ? theirs[key] : mine[key]);
        expect(clashes.includes(`spec.${key}`)).toBe(new Set([base[key], mine[key], theirs[key]]).size === 3);
      }
    }),
    { seed: 1 },
  );
});

const valuesAfter = (...texts: string[]) => {
  const [base, mine, theirs] = texts.map((valuesContent) => withSpec({ valuesContent }));
  const { text, clashes, lostComments } = rebase(base, mine, theirs);
  return { values: objectIn(text).spec.valuesContent, clashes, ...(lostComments.length > 0 && { lostComments }) };
};

test("their change lands under its own key, among blocks that look alike", () => {
  const block = (name, limit) => `${name}:\n  resources:\n    limits:\n      memory: ${limit}\n      cpu: 1\n`;
  const base = block("primary", "1Gi") + block("replica", "1Gi");
  const mine = `# mine\n${block("replica", "1Gi")}${block("primary", "1Gi")}debug: true\n`;
  expect(valuesAfter(base, mine, block("primary", "4Gi") + block("replica", "1Gi"))).toEqual({
    values: `# mine\n${block("replica", "1Gi")}${block("primary", "4Gi")}debug: true\n`,
    clashes: [],
  });
});

test("values get no last line break that they lacked, unless their last value needs it", () => {
  expect(valuesAfter("a: 1\nb: 1", "a: 2\nb: 1", "a: 1\nb: 3").values).toBe("a: 2\nb: 3");
  const { values } = valuesAfter("a: 1\nb: 1", "a: 2\nb: 1", 'a: 1\nb: "x\\ny\\n"');
  expect(objectIn(values)).toEqual({ a: 2, b: "x\ny\n" });
});

test("a password that they rotated stays rotated when I changed the next line", () => {
  const auth = (password, user) => `auth:\n  password: ${password}\n  user: ${user}\n`;
  expect(valuesAfter(auth("old", "a"), auth("old", "b"), auth("new", "a"))).toEqual({
    values: auth("new", "b"),
    clashes: [],
  });
});

test("a password that they rotated in a list stays rotated when I added an item", () => {
  const env = (password, ...more) => toYaml({ env: [{ name: "DB_PASSWORD", value: password }, ...more] });
  const added = { name: "DEBUG", value: "1" };
  expect(valuesAfter(env("old"), env("old", added), env("new"))).toEqual({ values: env("new", added), clashes: [] });
  expect(valuesAfter(env("old"), env("mine"), env("new")).clashes).toEqual([
    "spec.valuesContent.env.DB_PASSWORD.value",
  ]);
});

test("a change to one use of an anchor leaves the other alone", () => {
  const base = "a: &same\n  size: 1\nb: *same\n";
  const { values } = valuesAfter(base, `${base}c: 1 # mine\n`, "a:\n  size: 2\nb:\n  size: 1\n");
  expect(values).toContain("c: 1 # mine");
  expect(objectIn(values)).toEqual({ a: { size: 2 }, b: { size: 1 }, c: 1 });
});

test("what they wrote keeps its comments and spelling", () => {
  const added = "# pinned\ntag: 6.10 # for now\nfiles:\n  mode: 0644\nflag: yes\nbuild: 12345678901234567890\n";
  expect(valuesAfter("a: 1\nb: on\n", "a: 2 # mine\nb: true\n", `a: 1\nb: on\n${added}`).values).toBe(
    `a: 2 # mine\nb: true\n${added}`,
  );
  expect(valuesAfter("a: 1\nb: 1", "a: 2\nb: 1", "a: 1\nb: 1 # why").values).toBe("a: 2\nb: 1 # why");
});

test("a list's comments and spellings stay with their items, whoever adds or removes one", () => {
  const env = (names) => `env:\n${names.map((name) => `  - name: ${name}\n    value: 0644 # of ${name}\n`).join("")}`;
  const [base, some] = [["p", "q", "r"], (...names) => fc.subarray(["p", "q", "r", ...names], { minLength: 1 })];
  fc.assert(
    fc.property(some("mine"), some("theirs"), (mine, theirs) => {
      const kept = [...mine, ...theirs].filter(
        (name, i) => !base.includes(name) || (i < mine.length && theirs.includes(name)),
      );
      fc.pre(kept.length > 0);
      expect(valuesAfter(env(base), env(mine), env(theirs)).values).toBe(env(kept));
    }),
    { seed: 3 },
  );
});

test("no line changes but those that either side changed", () => {
  const lines = [
    "hpa:",
    "  cpu:",
    "  # of memory",
    "  memory: { }",
    "# a section",
    "host: #0.0.0.0",
    "",
    "tag: 6.14.1",
    "on: yes",
  ];
  const changes = [
    [1, "  cpu: 0644"],
    [2, "  # reworded"],
    [4],
    [5, "host: 0.0.0.0"],
    [7, 'tag: "6.14.1"'],
    [8, "on: yes", "a: &same {b: 1}", "c: *same"],
  ];
  const withChanges = (some) => lines.flatMap((line, i) => some.find(([at]) => at === i)?.slice(1) ?? line).join("\n");
  fc.assert(
    fc.property(fc.subarray(changes), fc.subarray(changes), (mine, theirs) => {
      const result = valuesAfter(...[[], mine, theirs].map(withChanges));
      expect(result).toEqual({ values: withChanges([...mine, ...theirs]), clashes: [] });
    }),
    { seed: 4 },
  );
});

test.each([
  [
    "open the same map",
    "a: 1\n",
    "a: 1\nui:\n  b: 1\n",
    "a: 1\nui:\n  c: 0644 # why\n",
    "a: 1\nui:\n  b: 1\n  c: 0644 # why\n",
  ],
  [
    "fill the same list",
    "env: []\n",
    "env:\n  # mine\n  - name: A\n    mode: 0644\n",
    "env:\n  - name: B # theirs\n",
    "env:\n  # mine\n  - name: A\n    mode: 0644\n  - name: B # theirs\n",
  ],
  ["clash in a list", "l:\n  - a\n", "l:\n  - a\n  - b # lab\n", "l:\n  - a\n  - c\n", "l:\n  - a\n  - b # lab\n"],
  [
    "differ in depth",
    "m:\n  a: 1\n  b: 1\n",
    "m:\n  a: 2 # why\n  b: 1\n",
    "m:\n    a: 1\n    b: 3\n",
    "m:\n  a: 2 # why\n  b: 3\n",
  ],
  ["differ in line ends", "a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: 1\r\nb: 2 # why\r\n", "a: 2\nb: 2 # why\n"],
])("comments stay where our edits %s", (_, base, mine, theirs, expected) => {
  const { values, lostComments } = valuesAfter(base, mine, theirs);
  expect([values, lostComments]).toEqual([expected, undefined]);
});

test.each([
  ["mine, in a block that they removed", "a: 1\nm:\n  b: 1\n", "a: 1\nm:\n  b: 1 # agreed\n", "a: 1\n", ["# agreed"]],
  [
    "theirs, though its words stand elsewhere",
    "# pin\na: 1\n",
    "# pin\na: 1 # wiki\n",
    "# pin\na: 1 # pin\n",
    ["# pin"],
  ],
  ["every one", "a: 1\nb: 1\n", "a: 2\nb: 2\n", "a: 1 # x\nb: 1 # y\n", ["# x", "# y"]],
  ["none inside a text", "a: x\n", "a: z\n", "a: |\n  #!/bin/sh\n  echo # hi\n", undefined],
  ["none that I removed", "# old\na: 1\nb: 1\n", "a: 1\nb: 1\n", "# old\na: 1\nb: 2\n", undefined],
])("a comment that finds no place is listed: %s", (_, base, mine, theirs, lost) => {
  expect(valuesAfter(base, mine, theirs).lostComments).toEqual(lost);
});

test("in any layout, a new comment is either kept or listed", () => {
  const item = fc.record({ key: fc.constantFrom("a", "b", "c"), value: fc.nat(2), isNoted: fc.boolean() });
  const items = fc.uniqueArray(item, { minLength: 1, selector: ({ key }) => key });
  const version = fc.record({
    blocks: fc.uniqueArray(fc.tuple(fc.constantFrom("map", "other", "list"), items), { selector: ([name]) => name }),
    indent: fc.constantFrom("  ", "    "),
    end: fc.constantFrom("\n", "\r\n"),
  });
  const textOf = ({ blocks, indent, end }, who) =>
    blocks
      .flatMap(([name, some]) => [
        `${name}:`,
        ...some.map(({ key, value, isNoted }) => {
          const comment = who && isNoted ? ` # ${who} on ${name}.${key}` : "";
          return `${indent}${name === "list" ? "- " : ""}${key}: ${value}${comment}`;
        }),
      ])
      .join(end);
  fc.assert(
    fc.property(version, version, version, (base, mine, theirs) => {
      const texts = [textOf(base, ""), textOf(mine, "mine"), textOf(theirs, "theirs")];
      const { values, lostComments = [] } = valuesAfter(...texts);
      const written = texts.join("\n").match(/#.*/g) ?? [];
      expect([...(values.match(/#.*/g) ?? []), ...lostComments].toSorted()).toEqual(written.toSorted());
    }),
    { seed: 5, numRuns: 300 },
  );
});

test.each([
  ["abc", "ac", "xabc", "xac"],
  ["abc", "abcm", "cab", "cabm"],
  ["abc", "cba", "axbc", "cxba"],
  ["abc", "cba", "bac", "cba", "the order of spec.valuesContent.env"],
])("the items %s become %s and %s, and together %s", (base, mine, theirs, expected, ...clashes) => {
  const env = (names) => toYaml({ env: [...names].map((name) => ({ name })) });
  expect(valuesAfter(env(base), env(mine), env(theirs))).toEqual({ values: env(expected), clashes });
});

test("values that do not parse clash whole", () => {
  expect(valuesAfter("a: 1\n", "a: [\n", "a: 2\n")).toEqual({ values: "a: [\n", clashes: ["spec.valuesContent"] });
});

test("each key of the values is merged by itself, and exactly the true clashes are named", () => {
  const leaf = fc.constantFrom<unknown>(undefined, null, 1, 2, "yes", "two\nlines\n", [1], [1, 2]);
  const block = fc.record({ x: leaf, y: leaf }, { noNullPrototype: true });
  const values = fc.record({ first: block, second: block, "dotted.key": block }, { noNullPrototype: true });
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  fc.assert(
    fc.property(values, values, values, (base, mine, theirs) => {
      const result = valuesAfter(...[base, mine, theirs].map((one) => toYaml(JSON.parse(JSON.stringify(one)))));
      const clashes = [];
      for (const name of Object.keys(base)) {
        for (const key of ["x", "y"]) {
          const [old, own, other] = [base, mine, theirs].map((one) => one[name][key]);
          expect(objectIn(result.values)[name][key]).toEqual(same(own, old) ? other : own);
          if (!same(own, old) && !same(other, old) && !same(own, other))
            clashes.push(`spec.valuesContent.${name.replace(".", "\\.")}.${key}`);
        }
      }
      expect(result.clashes.toSorted()).toEqual(clashes.toSorted());
    }),
    { seed: 2, numRuns: 300 },
  );
});
