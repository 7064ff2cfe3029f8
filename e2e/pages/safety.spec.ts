import { copyFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import {
  type HelmChart,
  isInstalled,
  newestRecord,
  paths,
  type Sandbox,
  startControlPlane,
  startSandbox,
  waitFor,
} from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { chartPage } from "@/e2e/support/manifests";
import { applyReview, expect, expectAccessible, test } from "./fixtures";

let sandbox: Sandbox;
let dashboard: Dashboard;
let kubeconfig: string;

const pathOf = (name: string) => paths.helmCharts("kube-system", name);
const specOf = async (name: string) => (await sandbox.api.get<HelmChart>(pathOf(name)))?.spec;
const scale = (name: string) => sandbox.kubectl(["scale", `deployment/${name}`, "--replicas=3", "--namespace=apps"]);

async function reviewTimeout(page: Page, name: string | undefined, timeout: string) {
  if (name) await page.goto(dashboard.url(chartPage(name, "/edit")));
  const field = page.getByLabel("timeout", { exact: true });
  await page.locator("details", { has: field }).evaluate((more: HTMLDetailsElement) => (more.open = true));
  await field.fill(timeout);
  await page.getByRole("button", { name: "Review", exact: true }).click();
  return page.getByRole("dialog");
}

test.beforeAll(async () => {
  sandbox = await startSandbox();
  const web = { repo: sandbox.charts.url, chart: "web", targetNamespace: "apps" };
  const names = ["scaled", "doomed", "unheard", "moved"];
  for (const name of names) await sandbox.addChart(name, web);
  await sandbox.addChart("disks", { ...web, chart: "storage" });
  await sandbox.addChart("sticky", { ...web, valuesContent: "message: from-before\n" });
  for (const name of [...names, "disks", "sticky"]) await waitFor(name, () => isInstalled(sandbox.api, name), 100_000);
  kubeconfig = sandbox.writeKubeconfig();
  dashboard = await startDashboard(["--kubeconfig", kubeconfig]);
});

test.afterAll(async () => {
  await dashboard?.stop();
  await sandbox?.stop();
});

test("a hand edit is shown as a loss, and the way round it comes first", async ({ page }) => {
  await scale("scaled");
  const dialog = await reviewTimeout(page, "scaled", "6m");
  await expect(dialog).toContainText("kubectl has set .spec.replicas to 3, where the chart has 1");
  await expect(dialog.getByRole("button", { name: /^Uninstall and apply/ })).toBeDisabled();
  await expectAccessible(page);

  await dialog.getByRole("checkbox").first().check();
  await expect(dialog).toContainText("Helm overwrites:");
  await applyReview(page);
  expect(await specOf("scaled")).toMatchObject({ forceConflicts: true, failurePolicy: "retry", timeout: "6m" });
});

test("an uninstall that follows a write takes over its banner, also in an outage", async ({ page, expectedErrors }) => {
  expectedErrors.push(/ERR_CONNECTION_RESET/);
  await scale("doomed");
  const dialog = await reviewTimeout(page, "doomed", "6m");
  await dialog.getByLabel("Type doomed to allow the uninstall").fill("doomed");
  await applyReview(page);
  const loss = page.getByRole("alert").filter({ hasText: "The release apps/doomed was uninstalled" });
  await expect(loss).toBeVisible();
  await expect(page.getByText("Applied:")).toBeHidden();
  await page.route(/\/api\/applied/, (route) => route.abort("connectionreset"));
  await page.reload();
  await expect(loss).toBeVisible();
});

test("the safer policy is ticked for a release that holds a volume, and can be unticked", async ({ page }) => {
  const dialog = await reviewTimeout(page, "disks", "6m");
  const box = dialog.getByLabel("Also set the failure policy to retry");
  await expect(box).toBeChecked();
  await box.uncheck();
  await expect(dialog).toContainText("because the failure policy is reinstall");
  await applyReview(page);
  expect(await specOf("disks")).toMatchObject({ failurePolicy: "reinstall", timeout: "6m" });
});

test("values that Helm reuses are shown as running", async ({ page }) => {
  await sandbox.api.patch(pathOf("sticky"), { spec: { valuesContent: null } });
  const release = { namespace: "apps", name: "sticky" };
  await waitFor("the run", async () => (await newestRecord(sandbox.api, release))?.metadata.labels.version === "2");
  await page.goto(dashboard.url(chartPage("sticky", "?tab=values")));
  await expect(page.getByRole("row", { name: /message "from-before" Reused by Helm/ })).toBeVisible();
});

test("a lost reply still ends with Undo, also across a reload", async ({ page, expectedErrors }) => {
  expectedErrors.push(/ERR_CONNECTION_RESET/);
  await page.route(/\/api\/apply(\?|$)/, async (route) => (await route.fetch(), route.abort("connectionreset")));
  await reviewTimeout(page, "unheard", "6m");
  await applyReview(page);
  await expect(page.getByRole("button", { name: "Undo" })).toBeVisible();

  await page.route(/\/api\/applied/, (route) => route.abort("connectionreset"));
  const dialog = await reviewTimeout(page, "unheard", "7m");
  await dialog.getByRole("button", { name: /^Apply to/ }).click();
  await waitFor("the write", async () => (await specOf("unheard")).timeout === "7m", 100_000);
  await page.unrouteAll({ behavior: "wait" });
  await page.reload();
  await expect(page.getByRole("button", { name: "Undo" })).toBeVisible();
  await reviewTimeout(page, undefined, "8m");
  await applyReview(page);
  expect(await specOf("unheard")).toMatchObject({ timeout: "8m" });
});

test("a review closes once its lost reply has been recovered", async ({ page, expectedErrors }) => {
  expectedErrors.push(/ERR_CONNECTION_RESET|status of 409/);
  const dialog = await reviewTimeout(page, "unheard", "9m");
  await page.route(/\/api\/apply(\?|$)/, async (route) => (await route.fetch(), route.abort("connectionreset")));
  await page.route(/\/api\/applied/, (route) => route.abort("connectionreset"));
  await dialog.getByRole("button", { name: /^Apply to/ }).click();
  await expect(dialog).toContainText("server does not answer");
  await expect(dialog).toContainText("The change may have been applied.");
  await page.unrouteAll({ behavior: "wait" });
  await expect(dialog).toBeHidden();
  await expect(page.getByRole("button", { name: "Undo" })).toBeVisible();
});

test("an open review recovers when Refloat's server is back", async ({ page, expectedErrors }) => {
  expectedErrors.push(/ERR_CONNECTION_REFUSED/);
  const dialog = await reviewTimeout(page, "moved", "6m");
  const apply = dialog.getByRole("button", { name: /^Apply to/ });
  await expect(apply).toBeEnabled();
  await page.route(/\/api\/(appl|preview)/, (route) => route.abort("connectionrefused"));
  await apply.click();
  await expect(dialog).toContainText("server does not answer");
  await page.unrouteAll({ behavior: "wait" });
  await expect(dialog).toContainText("and is back");
  await expect(dialog).not.toContainText("server does not answer");
  await expect(apply).toBeEnabled();
});

test("an open review does not follow the kubeconfig to another cluster", async ({ page, expectedErrors }) => {
  expectedErrors.push(/status of 4\d\d/);
  const other = await startControlPlane({ controllers: false });
  try {
    const twin = { apiVersion: "helm.cattle.io/v1", kind: "HelmChart", metadata: { name: "moved" } };
    await other.api.create(paths.helmCharts("kube-system"), { ...twin, spec: await specOf("moved") });
    const dialog = await reviewTimeout(page, "moved", "6m");
    const apply = dialog.getByRole("button", { name: /^Apply/ });
    await expect(apply).toBeEnabled();
    copyFileSync(other.kubeconfig, kubeconfig);
    await apply.click();

    await expect(dialog).toContainText("now leads to another cluster");
    await expect(dialog.getByRole("button", { name: "Apply", exact: true })).toBeDisabled();
    await dialog.getByRole("button", { name: "Cancel" }).click();
    await expect(page.getByText("The server has changed")).toBeVisible();
    expect((await other.api.get<HelmChart>(pathOf("moved"))).spec.timeout).toBeUndefined();
  } finally {
    await other.stop();
  }
});
