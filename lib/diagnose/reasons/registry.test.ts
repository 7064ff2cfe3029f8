import { readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { REASON_GROUPS } from "./reason";
import { REASONS } from "./registry";

it("holds every reason, each in a file of its name with a test beside it", () => {
  const tests = Object.keys(REASON_GROUPS).flatMap((group) =>
    readdirSync(new URL(group, import.meta.url)).flatMap((name) =>
      name.endsWith(".test.ts") ? `${group}/${name}` : [],
    ),
  );
  expect(REASONS.map(({ group, name }) => `${group}/${name}.test.ts`).sort()).toEqual(tests.sort());
});
