import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { formatPath } from "@/lib/kube/json";
import { applySet, parseSetKey } from "./set";

describe("applySet", () => {
  it.each([
    [{ "a.b": 1 }, { a: { b: 1 } }],
    [{ a: "3" }, { a: "3" }],
    [
      { a: "TRUE", b: "null" },
      { a: true, b: null },
    ],
    [{ "a\\.b": "x\\,y" }, { "a.b": "x,y" }],
    [{ a: "{x,y}" }, { a: ["x,y"] }],
    [{ "a[1].b": "x" }, { a: [null, { b: "x" }] }],
  ])("reads %j as Helm gets it from the controller", (set, values) => {
    expect(applySet({}, set)).toEqual(values);
  });

  it("changes one item of a list and keeps the rest", () => {
    expect(applySet({ a: [{ b: 1, c: 2 }, 3] }, { "a[0].b": 9 })).toEqual({ a: [{ b: 9, c: 2 }, 3] });
  });

  it("takes __proto__ for an ordinary key", () => {
    expect(JSON.stringify(applySet({}, { "__proto__.a": 1 }))).toBe('{"__proto__":{"a":1}}');
  });
});

describe("parseSetKey", () => {
  it("undoes formatPath", () => {
    const key = fc.stringMatching(/^[a-z./[\]\\-]{1,6}$/);
    const path = fc.tuple(key, fc.array(fc.oneof(key, fc.nat(9)))).map(([first, rest]) => [first, ...rest]);
    fc.assert(
      fc.property(path, (one) => void expect(parseSetKey(formatPath(one))).toEqual(one)),
      { seed: 7 },
    );
  });
});
