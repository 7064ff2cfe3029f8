import { describe, expect, it } from "vitest";
import { formatImage, parseImage } from "./image";

const DIGEST = `sha256:${"a".repeat(64)}`;

describe("parseImage", () => {
  it.each([
    ["busybox", "docker.io/library/busybox"],
    ["rancher/klipper-helm:v0.9.8-build1", "docker.io/rancher/klipper-helm:v0.9.8-build1"],
    ["index.docker.io/busybox:1", "docker.io/library/busybox:1"],
    ["localhost/a", "localhost/a"],
    ["registry:5000/a/b__c", "registry:5000/a/b__c"],
    ["registry:5000", "docker.io/library/registry:5000"],
    [`[fd00::1]:5000/a:1@${DIGEST}`, `[fd00::1]:5000/a:1@${DIGEST}`],
  ])("reads %s", (reference, full) => {
    const image = parseImage(reference);
    expect(image && formatImage(image)).toBe(full);
  });

  it.each([
    "",
    "a b",
    "a/B",
    "a:",
    "/a",
    "a//b",
    "a:1+2",
    "a@sha256:12",
    "https://a.test/b",
    "${IMAGE}",
    "%{REGISTRY}%a/b",
  ])("refuses %j", (reference) => {
    expect(parseImage(reference)).toBeUndefined();
  });
});
