import { expect, test } from "vitest";
import { meetsKubeVersion } from "./kube-version";

test.each([
  [">= 1.25.0-0", true],
  [">=1.25-0 <1.35-0", false],
  [">= v1.25, < v1.36", true],
  ["=>1.25, =<1.34", false],
  ["<= 1.35", true],
  ["1.23 - 1.34", false],
  ["~1.34.0 || ~1.35.0", true],
  ["1.x", true],
  [">1.30, != 1.35.7", false],
  ["soon", undefined],
])("v1.35.7+k3s1 meets %j: %s", (constraint, expected) =>
  expect(meetsKubeVersion("v1.35.7+k3s1", constraint)).toBe(expected),
);
