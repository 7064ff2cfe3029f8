import { paths, releaseStatus, type Sandbox, setReleaseStatus, startSandbox, waitFor } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { declarationOf } from "@/e2e/support/manifests";
import type { Intent } from "@/lib/change/intent";
import { MINUTE } from "@/lib/kube/time";
import { toYaml } from "@/lib/yaml/write";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { actionOn, chartPath, chartRef, NAMESPACE, PATIENCE, undoOf, Workshop } from "./workshop";

// These tests are the steps of one story, and run in order.
describe("an RKE2 cluster that starts with no network", () => {
  let sandbox: Sandbox;
  let workshop: Workshop;

  const packaged = (name: string, chart: string, bootstrap: boolean): Promise<void> => {
    const set = { "global.clusterDomain": "cluster.local" };
    const spec = {
      chartContent: sandbox.charts.archive(chart).toString("base64"),
      set,
      ...(bootstrap && { bootstrap }),
    };
    return sandbox.deploy.write(`${name}.yaml`, toYaml(declarationOf("HelmChart", name, spec)));
  };
  const onRegistry = (registry: string, ...names: string[]): Intent => ({
    type: "job-image",
    registry,
    charts: names.map((name) => ({ namespace: NAMESPACE, name })),
  });
  const corefile = async (): Promise<string> =>
    (await sandbox.api.get(paths.configMaps(NAMESPACE, "rke2-coredns-rke2-coredns")))?.data?.Corefile ?? "";

  beforeAll(async () => {
    sandbox = await startSandbox({ distribution: "rke2", network: "needs-cni" });
    workshop = new Workshop(sandbox);
    await packaged("canal", "canal", false);
    await packaged("rke2-coredns", "rke2-coredns", true);
    for (const name of ["shop", "wiki"]) await sandbox.addChart(name, workshop.web({ chart: "rbac" }));
  });

  afterAll(async () => {
    workshop?.close();
    await sandbox?.stop();
  });

  it("comes up whole once its CNI chart is given bootstrap", async () => {
    const intent = await workshop.fix(chartRef("canal"), "bootstrap-missing");
    expect((await workshop.preview(intent)).writes[0]?.durability.fields).toEqual([
      { field: "spec.bootstrap", fate: "lasts" },
    ]);
    await workshop.apply(intent);
    for (const name of ["canal", "rke2-coredns", "shop", "wiki"]) await workshop.healthy(name);
  });

  it("adds a host entry and keeps every CoreDNS plugin, with the way back shown first", async () => {
    const before = await corefile();
    const intent: Intent = { type: "hosts", entries: [{ address: "127.0.0.1", names: ["charts.example.test"] }] };
    const preview = await workshop.preview(intent);
    expect(preview.subject).toEqual(chartRef("rke2-coredns"));
    expect(preview.notes.map(({ command }) => command)).toContain(
      "kubectl delete helmchartconfig rke2-coredns -n kube-system",
    );

    const applied = await workshop.apply(intent);
    await waitFor(
      "the new Corefile",
      async () => (await corefile()).includes("127.0.0.1 charts.example.test"),
      PATIENCE,
    );
    expect((await corefile()).split("\n")).toEqual(expect.arrayContaining(before.split("\n")));
    expect((await workshop.preview(intent)).writes).toEqual([]);
    await workshop.healthy("rke2-coredns");

    await workshop.apply(undoOf(applied));
    await waitFor("the old Corefile", async () => (await corefile()) === before, PATIENCE);
    await workshop.healthy("rke2-coredns");
  });

  it("fixes an unknown repository name through the command", async () => {
    const repo = sandbox.charts.url.replace("127.0.0.1", "charts.example.test");
    await sandbox.addChart("named", workshop.web({ chart: "rbac", repo }));
    await workshop.finding(chartRef("named"), "repo-unreachable");
    const args = ["fix", "kube-system/named", "--answer", "address=127.0.0.1", "--yes"];

    expect(await runRefloat(args, { env: { KUBECONFIG: sandbox.kubeconfig } })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Done: HelmChartConfig kube-system\/rke2-coredns[^]*rke2-coredns[^]*named/),
    });
    expect(await releaseStatus(sandbox.api, "named")).toBe("deployed");
  });

  it("stops a bulk change of job images at the first failure", async () => {
    const applied = await workshop.apply(onRegistry("unreachable.example.test", "canal", "shop", "wiki"));
    expect(applied).toMatchObject({
      done: [{ object: { name: "shop" } }],
      left: [{ name: "wiki" }, { name: "canal" }],
      failure: { message: expect.stringMatching(/^Stopped after shop: .*cannot be pulled/) },
    });
    expect((await workshop.specOf("wiki"))?.jobImage).toBeUndefined();
  });

  it("changes job images one chart at a time, keeping the tag, with the CNI last", async () => {
    const jobImage = "mirror.example.test:5000/rancher/klipper-helm:v0.13.3-build20260727";
    const { done, failure } = await workshop.apply(onRegistry("mirror.example.test:5000", "canal", "shop"));
    expect(failure).toBeUndefined();
    expect(done.map(({ object }) => object.name)).toEqual(["shop", "canal"]);
    expect(await workshop.specOf("canal")).toMatchObject({ jobImage });
    expect(await releaseStatus(sandbox.api, "canal")).toBe("deployed");
  });

  it("goes on past a chart that was stuck before, and keeps a chart's own image and tag", async () => {
    await sandbox.addChart("aaa", workshop.web({ chart: "needs-value", jobImage: "old.example.test/team/helm-job:7" }));
    await workshop.finding(chartRef("aaa"), "template-error");
    expect(await workshop.apply(onRegistry("next.example.test", "aaa", "shop"))).toMatchObject({
      done: [{ object: { name: "aaa" } }, { object: { name: "shop" } }],
      failure: undefined,
      stillStuck: [expect.stringMatching(/^aaa: .*hostname/)],
    });
    expect((await workshop.specOf("aaa"))?.jobImage).toBe("next.example.test/team/helm-job:7");
  });

  it("undoes a bulk change whole, also where that brings a fault back", async () => {
    const jobImage = "unreachable.example.test/rancher/klipper-helm:v0.13.3-build20260727";
    await sandbox.addChart("cured", workshop.web({ chart: "rbac", jobImage }));
    await workshop.finding(chartRef("cured"), "image-registry-unreachable");
    const before = await workshop.specOf("shop");
    const applied = await workshop.apply(onRegistry("mirror.example.test:5000", "cured", "shop"));
    expect(await workshop.apply(undoOf(applied))).toMatchObject({
      failure: undefined,
      stillStuck: [expect.stringMatching(/^cured: .*cannot be pulled/)],
    });
    expect(await workshop.specOf("shop")).toEqual(before);
  });

  it("runs a chart again by replacing its Job", async () => {
    const job = paths.jobs(NAMESPACE, "helm-install-wiki");
    const uid = await workshop.uidOf(job);
    expect((await workshop.apply(actionOn("wiki", "rerun"))).done).toMatchObject([{ operation: "delete" }]);
    await waitFor("a new Job", async () => ((await sandbox.api.get(job))?.metadata.uid ?? uid) !== uid);
    await workshop.installed("wiki");
  });

  it("asks before a Secret lets a waiting Job uninstall a failed release", async () => {
    await sandbox.api.patch(chartPath("wiki"), { spec: { authSecret: { name: "absent" } } });
    const intent = await workshop.fix(chartRef("wiki"), "reference-missing", { username: "a", password: "b" });
    await workshop.verdict(chartRef("wiki"), ({ findings }) => findings[0]?.evidence.length === 2);
    await setReleaseStatus(sandbox.api, { namespace: "apps", name: "wiki" }, "failed");

    await expect(workshop.apply(intent)).rejects.toThrow("This can uninstall wiki");
    const { writes, outcomes } = await workshop.preview(intent, { saferPolicy: true });
    expect(writes.map(({ object }) => object.kind)).toEqual(["HelmChart", "Job", "Secret"]);
    expect(outcomes).toMatchObject([{ action: "upgrade", mayUninstall: false }]);
  });

  it("leaves a release that is not deployed out of a bulk change", async () => {
    const { title, writes, notes } = await workshop.preview(onRegistry("other.example.test", "shop", "wiki"));
    expect(title).toBe("Change the job image of 1 chart");
    expect(writes.map(({ object }) => object.name)).toEqual(["shop"]);
    expect(notes.map(({ text }) => text)).toContainEqual(expect.stringMatching(/^Left out.*: wiki\./));
  });

  it("keeps a bulk change's safer policies beside their charts, so that they do not all run at once", async () => {
    await sandbox.controller.pause();
    await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), declarationOf("HelmChartConfig", "canal", {}));
    const { writes } = await workshop.preview(onRegistry("other.example.test", "canal", "shop"), { saferPolicy: true });
    expect(writes.map(({ object }) => `${object.kind} ${object.name}`)).toEqual([
      "HelmChart shop",
      "HelmChartConfig canal",
      "HelmChart canal",
    ]);
  });

  it("frees a wedged release before a controller that reruns by itself can uninstall it", async () => {
    const later = new Workshop(sandbox, { aheadBy: 10 * MINUTE });
    onTestFinished(() => later.close());
    const uid = await workshop.uidOf(paths.configMaps("apps", "shop"));
    await sandbox.controller.pause();
    await setReleaseStatus(sandbox.api, { namespace: "apps", name: "shop" }, "pending-install");

    await later.apply(await later.fix(chartRef("shop"), "release-wedged"));
    sandbox.controller.resume();
    await workshop.installed("shop");
    expect(await workshop.uidOf(paths.configMaps("apps", "shop"))).toBe(uid);
  });
});
