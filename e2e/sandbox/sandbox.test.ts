import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { eventsAbout, hasCondition, installPod, isInstalled, paths, startSandbox, waitFor } from "./index";
import type { ClusterNode, HelmChart, Sandbox } from "./index";

// These tests are the steps of one story, and run in order.
describe("a sandbox whose node has no CNI", { timeout: 40_000 }, () => {
  let sandbox: Sandbox;
  const canal = paths.helmCharts("kube-system", "canal");
  const getNode = (): Promise<ClusterNode | undefined> => sandbox.api.get(`${paths.nodes}/server-1`);

  beforeAll(async () => {
    sandbox = await startSandbox({ distribution: "rke2", network: "needs-cni" });
  }, 120_000);

  afterAll(() => sandbox?.stop());

  it("refuses the install pod of a normal chart", async () => {
    await sandbox.deploy.write(
      "canal.yaml",
      `apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: { name: canal, namespace: kube-system }
spec:
  repo: ${sandbox.charts.url}
  chart: canal
  set: { mtu: '1400' }
`,
    );

    const refusal = await waitFor("the scheduler to refuse the pod", async () => {
      const pod = await installPod(sandbox.api, "canal");
      return pod?.status?.conditions?.find(({ message }) => message?.includes("untolerated taint"));
    });
    expect(refusal).toMatchObject({ type: "PodScheduled", status: "False", reason: "Unschedulable" });
    expect(hasCondition(await getNode(), "Ready")).toBe(false);
  });

  it("installs a bootstrap chart, turns Ready, and then runs normal charts", async () => {
    await sandbox.addChart("shop", { repo: sandbox.charts.url, chart: "web", targetNamespace: "apps" });
    await sandbox.api.patch(canal, { spec: { bootstrap: true } });

    await waitFor("canal to be installed", () => isInstalled(sandbox.api, "canal"));
    await waitFor("shop to be installed", () => isInstalled(sandbox.api, "shop"));
    const node = await getNode();
    expect(hasCondition(node, "Ready")).toBe(true);
    expect(node?.spec?.taints).toBeUndefined();
  });

  it("serves the install log through the API server", async () => {
    const logs = ["logs", "--namespace", "kube-system", "job/helm-install-canal"];
    const { stdout } = await sandbox.kubectl([...logs, "--follow"]);
    expect(stdout).toContain("+ helm install --set-string mtu=1400 canal canal/canal");
    expect(stdout).toContain("STATUS: deployed");
    expect((await sandbox.kubectl([...logs, "--tail=1"])).stdout).toBe("+ exit\n");
  });

  it("reverts on a restart what the file sets, and keeps what it does not", async () => {
    await sandbox.controller.pause();
    await sandbox.api.patch(canal, { spec: { set: { mtu: "9000" } } });
    await sandbox.deploy.restart();

    const chart = await sandbox.api.get<HelmChart>(canal);
    expect(chart?.spec).toMatchObject({ set: { mtu: "1400" }, bootstrap: true });
    sandbox.controller.resume();
  });

  it("prunes an object that its file drops", async () => {
    const configMap = (name: string): string => `---\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\n`;
    await sandbox.deploy.write("pair.yaml", configMap("kept") + configMap("dropped"));
    expect(await sandbox.api.get(paths.configMaps("default", "dropped"))).toBeDefined();
    await sandbox.deploy.write("pair.yaml", configMap("kept"));

    expect(await sandbox.api.get(paths.configMaps("default", "kept"))).toBeDefined();
    expect(await sandbox.api.get(paths.configMaps("default", "dropped"))).toBeUndefined();
  });

  it("reports the line of an unfilled placeholder", async () => {
    await sandbox.deploy.write("template.yaml", "apiVersion: v1\nkind: {{ KIND }}\n");

    expect(await eventsAbout(sandbox.api, "template")).toMatchObject([
      { reason: "ParseManifestFailed", message: expect.stringContaining('template.yaml" failed: yaml: line 2: ') },
    ]);
  });

  it("uninstalls the release of a deleted chart", async () => {
    const shop = paths.helmCharts("kube-system", "shop");
    await sandbox.api.delete(shop);

    await waitFor("the chart to go", async () => !(await sandbox.api.get(shop)));
    expect(await sandbox.api.get(paths.deployments("apps", "shop"))).toBeUndefined();
  });
});
