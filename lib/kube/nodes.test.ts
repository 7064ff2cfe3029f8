import { expect, it } from "vitest";
import { hasHelmControllerArg } from "./nodes";

it.each([
  ["v1.30.14+k3s2", false],
  ["v1.33.13+k3s1", false],
  ["v1.33.13+rke2r2", true],
  ["v1.34.9+k3s3", false],
  ["v1.34.10+k3s1", true],
  ["v1.35.6+rke2r1", false],
  ["v1.36.3-rc1+rke2r1", true],
  ["v1.37.0+k3s1", true],
  ["", undefined],
])("knows whether %s has helm-controller-arg", (version, has) => {
  expect(hasHelmControllerArg(version)).toBe(has);
});
