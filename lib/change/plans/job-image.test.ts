import { expect, test } from "vitest";
import { onRegistry } from "./job-image";

test.each([
  ["rancher/klipper-helm:v0.13.3", "mirror.test:5000", "mirror.test:5000/rancher/klipper-helm:v0.13.3"],
  ["old.test/project/rancher/klipper-helm:v0.13.3", "https://new.test/", "new.test/rancher/klipper-helm:v0.13.3"],
  ["old.test/team/tools/helm-job:7", "new.test", "new.test/team/tools/helm-job:7"],
  ["new.test/project/tools/helm-job:7", "new.test/project", "new.test/project/tools/helm-job:7"],
])("%s moves to %s with its name and tag", (image, registry, moved) => {
  expect(onRegistry(image, registry)).toBe(moved);
});
