import { jsonEqual } from "@/lib/kube/json";
import fc from "fast-check";
import { expect, test } from "vitest";
import { differencesOf, generatedPathsOf, restartsPods, withoutChangesAt } from "./compare";

const objectOf = (kind, fields) => ({ apiVersion: "v1", kind, metadata: { name: "a" }, ...fields });

test("taking back every difference gives the first object again", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, "a", null),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("x", "y"), tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, value, (one, other) => {
      const [before, after] = [one, other].map((spec) => objectOf("Widget", { spec }));
      return jsonEqual(withoutChangesAt(differencesOf(before, after), before, after), before);
    }),
    { seed: 12 },
  );
});

test("a field is generated only if it was there, and its fixed lines stay", () => {
  const generated = (...texts) =>
    generatedPathsOf(...texts.map((file) => objectOf("Secret", { data: file ? { file: btoa(file) } : {} }))).length > 0;
  expect(generated("key=1\nlevel=info", "key=2\nlevel=info", "key=3\nlevel=info")).toBe(true);
  expect(generated("key=1\nlevel=info", "key=2\nlevel=debug", "key=3\nlevel=debug")).toBe(false);
  expect(generated(undefined, "key=2", "key=3")).toBe(false);
});

test.each([
  [{ template: { v: 2 } }, true],
  [{ template: { v: 1 }, replicas: 3 }, false],
  [{ template: { v: 2 }, replicas: 0 }, false],
  [{ template: { v: 2 }, updateStrategy: { type: "OnDelete" } }, false],
])("a StatefulSet that becomes %j restarts its pods: %s", (spec, restarts) => {
  expect(
    restartsPods(objectOf("StatefulSet", { spec: { template: { v: 1 } } }), objectOf("StatefulSet", { spec })),
  ).toBe(restarts);
});
