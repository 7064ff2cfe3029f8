import { resourceOf } from "@/lib/kube/kinds";
import { refOf } from "@/lib/kube/refs";
import { expect, test } from "vitest";
import { durabilityOf } from "./durability";

function durability(file: string, kind: "HelmChart" | "HelmChartConfig", declared: object | undefined, change: object) {
  const name = file.replace(/^.*\/|\.yaml$/g, "");
  const annotations = {
    "objectset.rio.cattle.io/owner-gvk": "k3s.cattle.io/v1, Kind=Addon",
    "objectset.rio.cattle.io/owner-name": name,
    ...(declared && { "objectset.rio.cattle.io/applied": JSON.stringify({ spec: declared }) }),
  };
  const before = {
    apiVersion: "helm.cattle.io/v1",
    kind,
    metadata: { name: "web", namespace: "kube-system", annotations },
    spec: declared ?? {},
  };
  const write = {
    resource: resourceOf(kind),
    ref: refOf(before),
    before,
    after: { ...before, spec: { ...before.spec, ...change } },
  };
  const addon = { metadata: { name }, spec: { source: `/var/lib/rancher/rke2/server/manifests/${file}` } };
  return durabilityOf(write, undefined, addon, { patch: { spec: change }, after: write.after });
}

test("Rancher reverts the values that it sets, and nothing else", () => {
  const { fields, lastingWay } = durability(
    "rancher/managed-chart-config.yaml",
    "HelmChartConfig",
    { valuesContent: "{}" },
    { valuesContent: "a: 1", failurePolicy: "retry" },
  );
  expect(fields).toMatchObject([
    { field: "spec.valuesContent", fate: "reverts", by: "Rancher" },
    { field: "spec.failurePolicy", fate: "lasts" },
  ]);
  expect(lastingWay.text).toContain("spec.rkeConfig.chartValues.web");
});

test("Rancher is given a config's bare values, all of them, without the id that it adds itself", () => {
  const values = (more: object) => JSON.stringify({ global: { cattle: { clusterId: "c-1" } }, kept: 1, ...more });
  const [before, after] = [{ valuesContent: values({}) }, { valuesContent: values({ added: { on: true } }) }];
  const { lastingWay } = durability("rancher/managed-chart-config.yaml", "HelmChartConfig", before, after);
  expect(lastingWay.command).toBe('kept: 1\nadded:\n  "on": true\n');
});

test("a packaged file is never offered for editing", () => {
  const { fields, lastingWay } = durability("rke2-canal.yaml", "HelmChart", { bootstrap: false }, { bootstrap: true });
  expect(fields).toMatchObject([{ fate: "reverts", by: "the packaged file rke2-canal.yaml" }]);
  expect([lastingWay.tool, lastingWay.command]).toEqual(["fork", undefined]);
});

test("a new key lasts in a map that the file also has", () => {
  const { fields } = durability("web.yaml", "HelmChart", { set: { a: "1" } }, { set: { a: "2", b: "1" } });
  expect(fields.map(({ field, fate }) => [field, fate])).toEqual([
    ["spec.set.a", "reverts"],
    ["spec.set.b", "lasts"],
  ]);
});

test("without the record of what the file sets, nothing is promised", () => {
  expect(durability("web.yaml", "HelmChart", undefined, { version: "2" }).fields).toMatchObject([{ fate: "unknown" }]);
});
