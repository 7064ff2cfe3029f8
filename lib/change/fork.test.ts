import type { HelmChart } from "@/lib/kube/types";
import { lintManifest } from "@/lib/manifest/lint";
import { toYaml } from "@/lib/yaml/write";
import { expect, test } from "vitest";
import { chartsInPackagedFile, type ForkInput, forkOf } from "./fork";

const chartOf = (name: string): HelmChart => ({
  apiVersion: "helm.cattle.io/v1",
  kind: "HelmChart",
  metadata: {
    name,
    namespace: "kube-system",
    uid: "1",
    finalizers: ["wrangler.cattle.io/on-helm-chart-remove"],
    annotations: { "objectset.rio.cattle.io/owner-name": name },
  },
  spec: { chart: "https://%{KUBERNETES_API}%/static/charts/a.tgz", bootstrap: true },
});

const fork = (name: string, more: Partial<ForkInput> = {}) =>
  forkOf({
    distribution: "rke2",
    packagedName: name,
    charts: [chartOf(name)],
    installed: [],
    isInstalled: true,
    takenNames: [],
    ...more,
  });

test("keeps the spec, drops the server's marks, and passes lint under its own name", () => {
  const { manifest, fileName } = fork("rke2-ingress-nginx");
  expect(chartsInPackagedFile(manifest)).toEqual([
    { ...chartOf("rke2-ingress-nginx"), metadata: { name: "rke2-ingress-nginx", namespace: "kube-system" } },
  ]);
  expect(lintManifest(manifest, { fileName })).toEqual([]);
});

test("avoids the file names that are taken", () => {
  const takenNames = ["ingress-nginx-fork", "ingress-nginx-fork-2"];
  expect(fork("rke2-ingress-nginx", { takenNames }).fileName).toBe("ingress-nginx-fork-3.yaml");
});

test("warns of the uninstall, and places the file only after it", () => {
  const { warning, vital, steps } = fork("rke2-ingress-nginx");
  expect(warning).toContain("uninstalls its release");
  expect(vital).toBeUndefined();
  expect(steps.map(({ text, command }) => command ?? text)).toEqual([
    "disable+:\n  - rke2-ingress-nginx\n",
    "systemctl restart rke2-server",
    expect.stringContaining("--for=delete helmchart/rke2-ingress-nginx"),
    expect.stringContaining("/var/lib/rancher/rke2/server/manifests/ingress-nginx-fork.yaml"),
  ]);
});

test.each([
  ["rke2-canal", "the pod network"],
  ["rke2-coredns", "cluster DNS"],
  ["rke2-snapshot-controller-crd", "CRDs"],
  ["rancher-vsphere-csi", "storage"],
  ["harvester-csi-driver", "storage"],
])("gives a running %s only the steps for a first start", (name, held) => {
  const { vital, steps } = fork(name);
  expect(vital).toContain(held);
  expect(JSON.stringify(steps)).not.toContain("systemctl restart");
  expect(fork(name, { isInstalled: false })).toMatchObject({ vital: undefined, warning: undefined });
});

test.each([
  ["a: [", "not valid YAML"],
  ["apiVersion: v1\nkind: ConfigMap\n", "no HelmChart"],
  [`${toYaml(chartOf("a"))}---\napiVersion: v1\nkind: ConfigMap\n`, "would lose"],
  [`${toYaml(chartOf("a"))}  repo: "%{SYSTEM_DEFAULT_REGISTRY}%"\n`, "placeholders"],
])("refuses a pasted file, case %#", (text, words) => {
  expect(() => chartsInPackagedFile(text)).toThrow(words);
});
