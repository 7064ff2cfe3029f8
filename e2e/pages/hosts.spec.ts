import { addCoreDns, COREFILE, UNKNOWN_HOST as NAME } from "@/e2e/sandbox/scenario";
import type { Page } from "@playwright/test";
import {
  type Distribution,
  type HelmChartConfig,
  isInstalled,
  paths,
  type Sandbox,
  startSandbox,
  waitFor,
} from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { applyReview, expect, expectAccessible, test } from "./fixtures";
import { expectInSight } from "./sight";

let sandbox: Sandbox;
let dashboard: Dashboard;

function useCluster(distribution: Distribution, addDns: () => Promise<unknown>): void {
  test.beforeAll(async () => {
    sandbox = await startSandbox({ distribution });
    const repo = sandbox.charts.url.replace("127.0.0.1", NAME);
    await sandbox.addChart("shop", { repo, chart: "web", targetNamespace: "apps" });
    [dashboard] = await Promise.all([startDashboard(["--kubeconfig", sandbox.kubeconfig]), addDns()]);
  });
  test.afterAll(async () => {
    await dashboard?.stop();
    await sandbox?.stop();
  });
}

async function followFinding(page: Page): Promise<void> {
  await page.goto(dashboard.url("/subjects/HelmChart/kube-system/shop"));
  await page.getByRole("link", { name: "Host names →" }).click();
  await page.getByLabel(`IP address of ${NAME}`).fill("127.0.0.1");
  await expect(page.getByRole("group", { name: "On the nodes" })).toContainText(
    `echo '127.0.0.1 ${NAME}' >> /etc/hosts`,
  );
}

async function applyAndInstall(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Review the entry" }).click();
  await applyReview(page);
  await expect.poll(() => isInstalled(sandbox.api, "shop")).toBe(true);
  await page.goto(dashboard.url("/hosts"));
  await expect(page.getByRole("row", { name: `127.0.0.1 ${NAME}` })).toBeVisible();
}

test.describe("on k3s", () => {
  const theirs = "theirs.test:53 {\n    hosts {\n        192.0.2.7 theirs.test\n    }\n}\n";
  const custom = async () => (await sandbox.api.get(paths.configMaps("kube-system", "coredns-custom")))?.data ?? {};

  useCluster("k3s", async () => {
    await addCoreDns(sandbox);
    await sandbox.api.create(paths.configMaps("kube-system"), {
      metadata: { name: "coredns-custom" },
      data: { "theirs.server": theirs },
    });
  });

  test("goes from an unknown repository name to a host entry, and the chart installs", async ({ page }) => {
    await followFinding(page);
    await expectAccessible(page);
    await applyAndInstall(page);
    expect(await custom()).toEqual({
      "theirs.server": theirs,
      "refloat-hosts.server": expect.stringContaining(`${NAME}:53 {`),
    });
  });

  test("adds pasted lines, changes one and removes one", async ({ page }) => {
    await page.setViewportSize({ width: 400, height: 900 });
    await page.goto(dashboard.url("/hosts"));
    await page.getByLabel("Add entries").fill("git.test 192.0.2.1");
    await expect(page.getByRole("status", { name: "Problems" })).toContainText("The address must come first");
    await page.getByLabel("Add entries").fill("127.0.0.1 localhost\n192.0.2.1 git.test # ours\nFD00::1 git.test");
    await page.getByRole("button", { name: "Review 1 name" }).click();
    await applyReview(page);

    await page.getByRole("button", { name: "Change 192.0.2.1" }).click();
    await page.getByLabel("Address and names").fill("192.0.2.2 git.test");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Review the change" }).click();
    await applyReview(page);
    await expect(page.getByRole("row", { name: "192.0.2.2 git.test" })).toBeVisible();
    await expectInSight(page.getByRole("button", { name: "Remove fd00::1" }));
    await page.getByRole("button", { name: "Remove fd00::1" }).click();
    await applyReview(page);

    const data = await custom();
    expect(data["refloat-hosts.server"]?.match(/\S+ git\.test/g)).toEqual(["192.0.2.2 git.test"]);
    expect(data["theirs.server"]).toBe(theirs);
    await expect(page.getByRole("row", { name: "theirs.test" })).toContainText("In theirs.server");
  });

  test("warns of a hand edit, and moves its hosts to the lasting form", async ({ page }) => {
    const Corefile = COREFILE.replace("fallthrough", "192.0.2.9 edited.test\n        fallthrough");
    await sandbox.api.as("kubectl-edit").patch(paths.configMaps("kube-system", "coredns"), { data: { Corefile } });
    await page.goto(dashboard.url("/hosts"));
    await expect(page.getByText("kubectl-edit changed the Corefile")).toBeVisible();
    await page.getByRole("button", { name: "Move 1 name to the lasting form" }).click();
    await applyReview(page);
    await expect(page.getByRole("row", { name: "192.0.2.9 edited.test" })).toBeVisible();
    await sandbox.deploy.restart();
    expect((await custom())["refloat-hosts.server"]).toContain("192.0.2.9 edited.test");
  });
});

test.describe("on RKE2", () => {
  useCluster("rke2", async () => {
    await sandbox.addChart("rke2-coredns", {
      bootstrap: true,
      chartContent: sandbox.charts.archive("rke2-coredns").toString("base64"),
    });
    await waitFor("CoreDNS to be installed", () => isInstalled(sandbox.api, "rke2-coredns"), 90_000);
  });

  test("goes from an unknown repository name to a host entry, and every plugin stays", async ({ page }) => {
    await followFinding(page);
    await applyAndInstall(page);
    const config = await sandbox.api.get<HelmChartConfig>(paths.helmChartConfigs("kube-system", "rke2-coredns"));
    expect(JSON.stringify(config?.spec)).toContain(`127.0.0.1 ${NAME}`);
    const rendered = paths.configMaps("kube-system", "rke2-coredns-rke2-coredns");
    await expect
      .poll(async () => (await sandbox.api.get(rendered))?.data?.Corefile)
      .toMatch(
        /kubernetes cluster\.local.*hosts \{\s+127\.0\.0\.1 charts\.example\.test\s+fallthrough.*forward.*loadbalance/s,
      );
  });
});
