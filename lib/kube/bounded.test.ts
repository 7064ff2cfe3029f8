import { expect, test } from "vitest";
import { bounded } from "./bounded";
import { schemaErrorsOf } from "./schemas";

test("a schema that takes for ever to check is given up", () => {
  const refer = (level) => ({ $ref: `#/definitions/d${level}` });
  const levels = Array.from({ length: 60 }, (_, level) => [
    `d${level}`,
    { allOf: [refer(level + 1), refer(level + 1)] },
  ]);
  const schema = { ...refer(0), definitions: { ...Object.fromEntries(levels), d60: { type: "object" } } };
  const files = new Map([["values.schema.json", Buffer.from(JSON.stringify(schema))]]);
  expect(() => bounded("Checking it", () => schemaErrorsOf(files, {}), 200)).toThrow(
    "Checking it took more than 0.2 seconds.",
  );
});

test("other work gives its result, or its own error", () => {
  expect(bounded("Adding", () => 1 + 1)).toBe(2);
  expect(() => bounded("Parsing", () => JSON.parse("{"))).toThrow(SyntaxError);
});
