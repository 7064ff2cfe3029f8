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
