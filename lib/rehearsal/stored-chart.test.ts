import type { HelmChart } from "@/lib/kube/types";
import { expect, test } from "vitest";
import { matchOf, subchartsOf } from "./stored-chart";

const repo = "https://charts.example.test";

test.each([
  [{ repo, chart: "web", version: "1.2.3+up4" }, "exactly"],
  [{ repo, chart: "web", version: "v1.2.3+up4" }, "exactly"],
  [{ chart: "oci://registry.example.test:5000/charts/web:1.2.3_up4" }, "exactly"],
  [{ chart: "https://%{KUBERNETES_API}%/static/charts/web-1.2.3+up4.tgz" }, "exactly"],
  [{ repo, chart: "web" }, "perhaps"],
  [{ repo, chart: "web", version: "1.2.3" }, "perhaps"],
  [{ repo, chart: "web", version: ">=1.0, <2" }, "perhaps"],
  [{ chart: `${repo}/latest.tgz` }, "perhaps"],
  [{ repo, chart: "web", version: "1.2.3+up5" }, "no"],
  [{ repo, chart: "web", version: "^2" }, "no"],
  [{ repo, chart: "db", version: "1.2.3+up4" }, "no"],
  [{ chart: `${repo}/web-1.3.0.tgz` }, "no"],
])("%j means web 1.2.3+up4: %s", (spec, match) => {
  expect(matchOf({ spec } as HelmChart, { name: "web", version: "1.2.3+up4" })).toBe(match);
});

test("a subchart is known by any trace that it leaves in a record", () => {
  const chart = {
    metadata: { dependencies: [{ name: "declared" }] },
    lock: { dependencies: [{ name: "declared" }, { name: "turned-off" }] },
    files: [{ name: "requirements.yaml", data: btoa("dependencies:\n- name: old-style\n") }],
  };
  const manifest =
    "---\n# Source: web/charts/undeclared/templates/a.yaml\n---\n# Source: web/templates/charts/b.yaml\n";
  expect(subchartsOf({ name: "web", chart, manifest })).toEqual(["declared", "turned-off", "undeclared", "old-style"]);
});
