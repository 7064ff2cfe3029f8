import { APP } from "@/e2e/rehearsal/charts";
import { type ControlPlane, type HelmChart, paths, startControlPlane } from "@/e2e/sandbox";
import { type ChartRepository, startChartRepository } from "@/e2e/sandbox/charts";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { chartPage } from "@/e2e/support/manifests";
import type { Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyReview, expect, expectAccessible, test } from "./fixtures";

let plane: ControlPlane;
let charts: ChartRepository;
let dashboard: Dashboard;

const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });
const rehearsalOf = (page: Page) => page.getByRole("region", { name: "What changes in the cluster?" });
const applyButton = (page: Page) => page.getByRole("dialog").getByRole("button", { name: /[Aa]pply to / });
const specOf = async (name: string) => (await plane.api.get<HelmChart>(paths.helmCharts("kube-system", name)))?.spec;

async function review(page: Page, name: string, fields: Record<string, string>) {
  await page.goto(dashboard.url(chartPage(name, "/edit")));
  for (const [label, text] of Object.entries(fields)) await field(page, label).fill(text);
  await page.getByRole("button", { name: "Review", exact: true }).click();
}

async function install(name: string, archive: Buffer, spec: object) {
  const file = join(plane.dir, `${name}.tgz`);
  writeFileSync(file, archive);
  expect((await plane.helm(["install", name, file, "--namespace", name, "--create-namespace"])).code).toBe(0);
  const chart = { apiVersion: "helm.cattle.io/v1", kind: "HelmChart", metadata: { name } };
  await plane.api.create(paths.helmCharts("kube-system"), { ...chart, spec: { ...spec, targetNamespace: name } });
}

test.beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  charts = await startChartRepository(join(plane.dir, "charts"));
  await install("shop", APP, { chartContent: APP.toString("base64") });
  // Nothing answers at this repository.
  const spec = { repo: `${charts.url}/gone`, chart: "web", version: "1.0.0" };
  await install("remote", charts.archive("web", "1.0.0"), spec);
  dashboard = await startDashboard(["--kubeconfig", plane.kubeconfig, "--helm", plane.programs.helm, "--fetch-charts"]);
});

test.afterAll(async () => {
  await dashboard?.stop();
  await charts?.stop();
  await plane?.stop();
});

test("a failure must be confirmed, and leads to its line in the editor", async ({ page }) => {
  await review(page, "shop", { valuesContent: "replicas: 2\nport: 70000\n" });
  await expect(rehearsalOf(page)).toContainText("It comes from port, set in HelmChart valuesContent.");
  await expect(applyButton(page)).toBeDisabled();
  await expectAccessible(page);
  await page.getByLabel("Apply although Helm will fail").check();
  await expect(applyButton(page)).toBeEnabled();
  // The safer policy was ticked, since the release holds a claim. Without it, the failure is a loss.
  await page.getByLabel("Also set the failure policy to retry").uncheck();
  await expect(page.getByLabel("Type shop to allow the uninstall")).toBeVisible();
  await expect(applyButton(page)).toBeDisabled();

  await page.getByRole("button", { name: "Go to the line" }).click();
  await expect(page.getByRole("status", { name: "Problems" })).toContainText("The API server refused Service app");
  await expect.poll(() => page.evaluate(() => getSelection()?.toString())).toBe("port: 70000");
});

test("the review comes first, and Apply waits for the rehearsal unless it is skipped", async ({ page }) => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/api/rehearsal*", (route) => held.then(() => route.continue()).catch(() => undefined));
  await review(page, "shop", { valuesContent: "claim: false\nenv: {MODE: fast}\n" });
  await expect(page.getByRole("region", { name: "Will it last?" })).toBeVisible();
  await expect(applyButton(page)).toBeDisabled();
  await page.getByRole("button", { name: "Skip the rehearsal" }).click();
  await expect(rehearsalOf(page)).toContainText("Not rehearsed");
  await expect(applyButton(page)).toBeEnabled();

  release();
  await page.getByRole("button", { name: "Rehearse", exact: true }).click();
  await expect(rehearsalOf(page)).toContainText("Delete PersistentVolumeClaim shop/data, with its data");
  await expect(rehearsalOf(page).getByRole("group", { name: "Change Deployment shop/app" })).toContainText(
    "value: fast",
  );
  await expect(rehearsalOf(page)).toContainText("This restarts the pods of Deployment shop/app.");
  await expect(applyButton(page)).toBeDisabled();
  await page.setViewportSize({ width: 400, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);
  await page.getByLabel("Type shop to allow the deletion").fill("shop");
  await applyReview(page);
  expect((await specOf("shop"))?.valuesContent).toContain("claim: false");
});

test("a chart that is not to be had can be given as a .tgz", async ({ page }) => {
  await review(page, "remote", { version: "1.1.0" });
  await expect(rehearsalOf(page)).toContainText("Not rehearsed. The chart could not be fetched from here");
  await rehearsalOf(page).locator("input[type=file]").setInputFiles(charts.path("web", "1.1.0"));
  await expect(rehearsalOf(page)).toContainText("Rehearsed with web 1.1.0, from the archive that you gave");
  await applyReview(page);
});

test("the editor lists a repository's versions, and completes the values of a chart not yet installed", async ({
  page,
}) => {
  await page.goto(dashboard.url("/new"));
  await field(page, "repo").fill(charts.url);
  await field(page, "chart").fill("web");
  await expect(page.getByLabel("Versions in the repository").getByRole("option")).toHaveText([
    "Choose one",
    "1.1.0",
    "1.0.0",
  ]);
  await page.getByLabel("Versions in the repository").selectOption("1.0.0");
  await expect(field(page, "version")).toHaveValue("1.0.0");
  await expect(page.getByText("Values are completed from web 1.0.0.")).toBeVisible();
  await page.getByRole("textbox", { name: "YAML" }).press("ControlOrMeta+End");
  await page.keyboard.insertText("  values:\n    re");
  await page.keyboard.type("p");
  await expect(page.getByRole("option", { name: /^replicas/ })).toBeVisible();
});
