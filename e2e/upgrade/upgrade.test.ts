import { chartOf } from "@/e2e/rehearsal/charts";
import {
  installPod,
  isInstalled,
  type KubeObject,
  newestRecord,
  paths,
  type Sandbox,
  startSandbox,
  waitFor,
} from "@/e2e/sandbox";
import { type RunResult, runRefloat } from "@/e2e/support/cli";
import { Workshop } from "@/e2e/writes/workshop";
import { applyChange, previewChange } from "@/lib/change/change";
import type { Preflight } from "@/lib/upgrade/finding";
import { toYaml } from "@/lib/yaml/write";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { manifestOf, OVERRIDES, PACKAGED } from "./releases";

/** One cluster is upgraded as it is, and another after the fixes: its packaged charts, its controller and its CRDs. */

const TO = "v1.34.10+rke2r1";
const HOME = "kube-system";
const ROUTE = "/apis/old.example.test/v1/namespaces/apps/routes";
const CLAIM = `/api/v1/namespaces/${HOME}/persistentvolumeclaims/store`;
const PATIENCE = 90_000;

class Site {
  constructor(readonly sandbox: Sandbox) {}

  static async start(): Promise<Site> {
    const sandbox = await startSandbox({ distribution: "rke2", generation: "old" });
    const site = new Site(sandbox);
    mkdirSync(site.charts);
    for (const [name, values] of Object.entries(OVERRIDES))
      await sandbox.api.create(paths.helmChartConfigs(HOME), {
        apiVersion: "helm.cattle.io/v1",
        kind: "HelmChartConfig",
        metadata: { name },
        spec: { valuesContent: toYaml(values) },
      });
    for (const name of PACKAGED) {
      await sandbox.deploy.write(`${name}.yaml`, manifestOf(name, "old"));
      // RKE2's own charts ask for the very version that ships them.
      writeFileSync(join(site.charts, `${name}.yaml`), manifestOf(name, "new", ">= v1.34.10"));
    }
    await sandbox.addChart("pinned", {
      chartContent: chartOf({ "NOTES.txt": "" }).toString("base64"),
      jobImage: "rancher/klipper-helm:v0.9.8-build20250709",
    });
    for (const name of [...PACKAGED, "pinned"]) await waitFor(name, () => isInstalled(sandbox.api, name), PATIENCE);
    await waitFor("the old kind", () => sandbox.api.get("/apis/old.example.test/v1"));
    await sandbox.api.create(ROUTE, { apiVersion: "old.example.test/v1", kind: "Route", metadata: { name: "shop" } });
    return site;
  }

  get charts(): string {
    return join(this.sandbox.dir, "next-release");
  }

  preflight(...args: string[]): Promise<RunResult> {
    const source = args.includes("--snapshot") ? [] : ["--kubeconfig", this.sandbox.kubeconfig];
    return runRefloat(["preflight", ...source, "--helm", this.sandbox.programs.helm, ...args]);
  }

  async upgrade(): Promise<void> {
    const { controller, deploy } = this.sandbox;
    await controller.upgrade(async () => {
      for (const name of PACKAGED) await deploy.write(`${name}.yaml`, manifestOf(name, "new"));
    });
  }

  async revisionOf(name: string): Promise<number> {
    return Number((await newestRecord(this.sandbox.api, { namespace: HOME, name }))?.metadata.labels?.version);
  }

  /** The new controller labels the records of its runs. */
  async hasUpgraded(name: string): Promise<boolean> {
    const { labels } = (await newestRecord(this.sandbox.api, { namespace: HOME, name }))?.metadata ?? {};
    return labels?.status === "deployed" && "helmcharts.helm.cattle.io/configHash" in labels;
  }

  async edge(): Promise<unknown[]> {
    const { api } = this.sandbox;
    const service = await api.get<KubeObject>(`/api/v1/namespaces/${HOME}/services/edge`);
    return [service?.spec?.type, (await api.get<KubeObject>(paths.configMaps(HOME, "edge")))?.data?.level];
  }
}

function findingsIn({ subjects }: Preflight): string[] {
  return subjects
    .flatMap(({ name, findings }) => findings.map(({ severity, code }) => `${name} ${severity} ${code}`))
    .sort();
}

describe("unprepared", () => {
  let site: Site;
  beforeAll(async () => void (site = await Site.start()));
  afterAll(() => site?.sandbox.stop());

  test("a snapshot shows what needs no API server, and keeps the Plan that names the target", async () => {
    const { api, dir, kubeconfig } = site.sandbox;
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await api.create(paths.crds, {
      metadata: { name: "plans.upgrade.cattle.io" },
      spec: {
        ...{ group: "upgrade.cattle.io", scope: "Namespaced", names: { kind: "Plan", plural: "plans" } },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    });
    await waitFor("Plans", () => api.get("/apis/upgrade.cattle.io/v1/plans"));
    await api.create("/apis/upgrade.cattle.io/v1/namespaces/apps/plans", {
      ...{ apiVersion: "upgrade.cattle.io/v1", kind: "Plan", metadata: { name: "servers" } },
      spec: { version: TO, upgrade: { image: "rancher/rke2-upgrade" } },
    });
    await runRefloat(["snapshot", join(dir, "saved"), "--kubeconfig", kubeconfig]);
    const { stdout } = await site.preflight("--snapshot", join(dir, "saved"), "--charts", site.charts, "--json");
    const result = JSON.parse(stdout) as Preflight;
    expect(result.to).toBe(TO);
    expect(findingsIn(result)).toEqual([
      "pinned warning job-image-pinned",
      "rke2-metrics-server error template-error",
      "rke2-snapshot-controller info reinstall-risk",
      "rke2-snapshot-controller warning image-tag-pinned",
      "rke2-traefik warning values-ignored",
      "rke2-traefik-crd warning objects-deleted",
    ]);
    expect(result.unchecked.join()).toContain("rendered with no API server");
  });

  test("each failure that was foretold happens", async () => {
    const { api } = site.sandbox;
    const { code, stdout } = await site.preflight("--to", TO, "--charts", site.charts, "--json");
    const result = JSON.parse(stdout) as Preflight;
    expect(findingsIn(result)).toEqual([
      "pinned warning job-image-pinned",
      "rke2-metrics-server error template-error",
      "rke2-snapshot-controller error resource-invalid",
      "rke2-snapshot-controller info reinstall-risk",
      "rke2-snapshot-controller warning image-tag-pinned",
      "rke2-traefik warning values-ignored",
      "rke2-traefik-crd error objects-deleted",
    ]);
    expect(code).toBe(1);
    for (const text of [
      "will uninstall the release",
      "without end",
      "service.type → service.spec.type",
      "logs.general.level → log.level",
    ])
      expect(stdout).toContain(text);
    // The release itself protects the chart with the CRDs. A HelmChartConfig takes that from the other.
    expect(result.protection?.intent).toEqual({
      type: "protect",
      charts: [{ namespace: HOME, name: "rke2-snapshot-controller" }],
    });

    const claim = await api.get<KubeObject>(CLAIM);
    expect(await site.edge()).toEqual(["NodePort", "DEBUG"]);
    await site.upgrade();
    await waitFor("the new ingress", () => site.hasUpgraded("rke2-traefik"), PATIENCE);
    expect(await site.edge()).toEqual(["ClusterIP", "INFO"]);
    await waitFor("the route to go", async () => !(await api.get(`${ROUTE}/shop`)), PATIENCE);
    await waitFor(
      "the claim to go",
      async () => (await api.get<KubeObject>(CLAIM))?.metadata.uid !== claim?.metadata.uid,
      PATIENCE,
    );
    await waitFor("the endless runs", async () => (await site.revisionOf("pinned")) > 3, PATIENCE);
    await waitFor(
      "the Job to fail",
      async () => (await installPod(api, "rke2-metrics-server"))?.status?.containerStatuses?.[0]?.restartCount,
      PATIENCE,
    );
    expect(await site.revisionOf("rke2-metrics-server")).toBe(1);
  });
});

describe("with the fixes", () => {
  let site: Site;
  beforeAll(async () => void (site = await Site.start()));
  afterAll(() => site?.sandbox.stop());

  test("the list is empty", async () => {
    const { api } = site.sandbox;
    const target = ["--to", TO, "--charts", site.charts];
    const { subjects, protection } = JSON.parse((await site.preflight(...target, "--json")).stdout) as Preflight;
    const offers = subjects.flatMap(({ name, findings }) =>
      findings.flatMap(({ fixes }) => fixes.filter(({ id }) => id !== "protect").map((fix) => ({ name, ...fix }))),
    );
    expect(offers.map(({ id }) => id).sort()).toEqual(["add-keys", "default-image", "replace-keys", "unpin"]);
    const hasRun = (name: string, revision: number): Promise<boolean> =>
      waitFor(name, async () => (await site.revisionOf(name)) === revision && isInstalled(api, name), PATIENCE);
    const { context, inspector } = new Workshop(site.sandbox);
    onTestFinished(() => inspector.close());
    for (const { intent } of offers) {
      const { fingerprint } = await previewChange(context, { intent });
      await applyChange(context, { intent, fingerprint });
    }
    for (const { name } of offers) await hasRun(name, 2);
    const checked = await runRefloat(["check", "--kubeconfig", site.sandbox.kubeconfig, "--json"]);
    expect(checked.stdout).toContain(offers.find(({ id }) => id === "add-keys")?.name);
    expect(checked.stdout).not.toContain("values-ignored");
    const protecting = await site.preflight("--to", TO, "--fix", protection?.id ?? "", "--yes", "--wait", "0");
    expect(protecting.code, protecting.stderr).toBe(0);
    await hasRun("rke2-snapshot-controller", 3);
    await site.sandbox.kubectl([
      "annotate",
      "customresourcedefinition/routes.old.example.test",
      "helm.sh/resource-policy=keep",
    ]);
    expect(await site.edge()).toEqual(["NodePort", "DEBUG"]);
    const { code, stdout } = await site.preflight(...target, "--json");
    expect(JSON.parse(stdout)).toMatchObject({ subjects: [], images: [{ image: "registry.example.test/store:v2" }] });
    expect(code).toBe(0);
  });

  test("nothing fails", async () => {
    const { api } = site.sandbox;
    const claim = await api.get<KubeObject>(CLAIM);
    await site.upgrade();
    for (const name of [...PACKAGED, "pinned"]) await waitFor(name, () => site.hasUpgraded(name), PATIENCE);
    expect(await site.edge()).toEqual(["NodePort", "DEBUG"]);
    expect((await api.get<KubeObject>(paths.configMaps(HOME, "metrics")))?.data).toEqual({ cache: "true" });
    expect((await api.get<KubeObject>(CLAIM))?.metadata.uid).toBe(claim?.metadata.uid);
    expect(await api.get(`${ROUTE}/shop`)).toBeDefined();
    expect(await site.revisionOf("pinned")).toBe(3);
  });
});
