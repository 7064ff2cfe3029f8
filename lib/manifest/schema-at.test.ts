import { expect, test } from "vitest";
import { BUILTIN_SCHEMAS } from "./builtin-schema";
import { schemaAt } from "./schema-at";

test.each([
  [["valuesSecrets", 0, "keys"], { type: "array" }],
  [["set", "any.key"], { "x-kubernetes-int-or-string": true }],
])("finds %j", (path, expected) => expect(schemaAt(BUILTIN_SCHEMAS.HelmChart, path)).toMatchObject(expected));

test.each([["constructor"], ["chart", "name"], ["values", "a"]])("finds nothing at %s", (...path) => {
  expect(schemaAt(BUILTIN_SCHEMAS.HelmChart, path)).toBeUndefined();
});
