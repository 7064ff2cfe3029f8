import { describe, expect, test } from "vitest";
import { formatVersion, hasReached, parseVersion, removalOf } from "./version";
import { REPAIRING_CONTROLLER } from "./version-facts";

describe("a version", () => {
  test.each([
    ["v1.35.7+rke2r2", "v1.35.7+rke2r2"],
    ["1.35.7+k3s1", "v1.35.7+k3s1"],
    ["v1.35.7-k3s2", "v1.35.7+k3s2"],
    ["v1.36.4-rc1-rke2r1", "v1.36.4+rke2r1"],
    [" 1.35.7\n", "v1.35.7"],
  ])("%j reads as %s", (text, expected) => expect(formatVersion(parseVersion(text)!)).toBe(expected));

  test.each(["", "latest", "v1.35", "v2.0.0", "v1.35.7+eks1", "v1.35.7 --debug"])("%j is none", (text) =>
    expect(parseVersion(text)).toBeUndefined(),
  );

  test.each([
    ["v1.32.99", false],
    ["v1.33.13+rke2r1", false],
    ["v1.33.13+rke2r2", true],
    ["v1.35.6", false],
    ["v1.35.7", true],
    ["v1.37.0", true],
  ])("%s has a change that was ported back: %s", (text, expected) =>
    expect(hasReached(parseVersion(text)!, REPAIRING_CONTROLLER)).toBe(expected),
  );
});

test("an API version is removed kind by kind", () => {
  const claim = { apiVersion: "storage.k8s.io/v1beta1", kind: "CSIStorageCapacity" };
  expect(removalOf(claim, 26)).toBeUndefined();
  expect(removalOf(claim, 27)?.successor).toBe("storage.k8s.io/v1");
  expect(removalOf({ apiVersion: "policy/v1beta1", kind: "PodSecurityPolicy" }, 25)).not.toHaveProperty("successor");
});
