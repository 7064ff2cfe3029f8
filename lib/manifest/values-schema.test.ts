import { expect, test } from "vitest";
import { formatPath } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { checkValuesSchema } from "./values-schema";

const paths = (schema: object, values: JsonMap): string[] =>
  checkValuesSchema(JSON.stringify(schema), values).map(({ path }) => formatPath(path));
const of = (a: object, rest = {}): object => ({ properties: { a }, ...rest });

test.each<[string, object, JsonMap, string[]]>([
  ["sound values", of({ type: "integer" }), { a: 1 }, []],
  ["a type in a list", of({ items: { type: "string" } }), { a: ["x", 1] }, ["a[1]"]],
  ["a missing key", of({ required: ["b"] }), { a: {} }, ["a.b"]],
  ["an extra key", of({}, { additionalProperties: false }), { "x/y": 1 }, ["x/y"]],
  ["a choice, once", of({ anyOf: [{ type: "string" }, { type: "integer" }] }), { a: true }, ["a"]],
  ["two patterns", { properties: { a: { pattern: "^a" }, b: { pattern: "^b" } } }, { a: "a", b: "a" }, ["b"]],
  ["a pattern that would backtrack", of({ pattern: "^(a+)+$" }), { a: `${"a".repeat(200)}!` }, ["a"]],
  ["2019", { $schema: "https://json-schema.org/draft/2019-09/schema", unevaluatedProperties: false }, { a: 1 }, ["a"]],
  [
    "2020",
    of({ prefixItems: [{ type: "string" }] }, { $schema: "https://json-schema.org/draft/2020-12/schema" }),
    { a: [1] },
    ["a[0]"],
  ],
  ["a reference to elsewhere", of({ $ref: "other.json" }), { a: 1 }, []],
  ["a reference loop", { $ref: "#" }, { a: 1 }, []],
])("%s", (_, schema, values, expected) => expect(paths(schema, values)).toEqual(expected));

test("finds nothing with a schema that is not JSON", () => expect(checkValuesSchema("{", {})).toEqual([]));

test("suggests the nearest key and quotes no value", () => {
  const schema = { properties: { replicas: {}, password: { enum: ["a"] } }, additionalProperties: false };
  const text = JSON.stringify(checkValuesSchema(JSON.stringify(schema), { replica: 1, password: "hunter2" }));
  expect(text).toContain("Did you mean replicas?");
  expect(text).not.toContain("hunter2");
});
