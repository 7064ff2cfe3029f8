import { NODE_PATH } from "@/e2e/sandbox/node/registration";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { installPod, isInstalled, paths, type Sandbox, startSandbox, waitFor } from "@/e2e/sandbox";
import { seedBrokenCharts } from "@/e2e/sandbox/scenario";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { chartPage, manifestOf } from "@/e2e/support/manifests";
import { applyReview, expect, expectAccessible, test } from "./fixtures";

let sandbox: Sandbox;
let dashboard: Dashboard;

test.beforeAll(async () => {
  sandbox = await startSandbox();
  // A link to a line names its attempt, which a restart would take away between the click and the page.
  sandbox.node.holdRestarts();
  await seedBrokenCharts(sandbox);
  dashboard = await startDashboard(["--kubeconfig", sandbox.kubeconfig]);
});

test.afterAll(async () => {
  await dashboard?.stop();
  await sandbox?.stop();
});

const PAGES = [
  "/",
  chartPage("billing"),
  chartPage("billing", "?tab=timeline"),
  chartPage("blog", "?tab=values"),
  chartPage("shop", "?tab=yaml"),
  chartPage("wiki", "/logs"),
  chartPage("shop", "/edit"),
  "/job-images",
  "/adopt",
  "/fork",
  "/causes",
];

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 400],
] as const) {
  test(`every page is accessible in ${colorScheme} at ${width} px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    for (const path of PAGES) {
      await page.goto(dashboard.url(path));
      await expect(page.getByText("Live", { exact: true })).toBeVisible();
      await expect(page.getByRole("status").filter({ hasText: /…$/ })).toHaveCount(0);
      await expectAccessible(page);
    }
  });
}

test("Back returns to the page that Refloat's address opened", async ({ page }) => {
  await page.goto(dashboard.url());
  await page.getByRole("table").getByRole("link", { name: "wiki" }).click();
  await expect(page.getByRole("heading", { name: "wiki", exact: true })).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("table", { name: "Addons" })).toBeVisible();
});

test("filters live in the URL, beside the cluster's name and without the token", async ({ page }) => {
  await page.goto(dashboard.url());
  await page.getByRole("button", { name: /Warning$/ }).click();
  await page.getByRole("searchbox").fill("ignores");
  await expect(page).toHaveURL(`${dashboard.origin}/?context=sandbox&state=warning&q=ignores`);
  await page.reload();
  await expect(page.getByRole("rowheader")).toHaveText([/^blog/]);
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await page.getByRole("searchbox").fill("nothing like it");
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await expect(page.getByRole("rowheader", { name: /^shop HelmChart/ })).toBeVisible();
});

test("the keyboard alone reaches a subject and applies its fix", async ({ page }) => {
  await page.goto(dashboard.url());
  await expect(page.getByRole("heading", { name: "Root causes" })).toBeVisible();
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("combobox", { name: "Search addons and pages" })).toBeFocused();
  await page.keyboard.type("vault");
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  const tabTo = async (name: RegExp) => {
    const button = page.getByRole("button", { name });
    await expect(button).toBeEnabled();
    for (
      let presses = 0;
      presses < 60 && !(await button.evaluate((element) => element === document.activeElement));
      presses++
    )
      await page.keyboard.press("Tab");
    await expect(button).toBeFocused();
    await page.keyboard.press("Enter");
  };
  await tabTo(/^Trust its CA/);
  await expect(page.getByLabel("CA certificate (PEM)")).toBeFocused();
  await page.keyboard.insertText(sandbox.charts.caPem);
  await tabTo(/^Review/);
  await tabTo(/^Apply to sandbox/);
  await expect(page.getByText(/^Applied: Trust its CA.*vault/)).toBeVisible();
  await expect(page.getByRole("status", { name: "State" })).toHaveText("Healthy");
});

test("a finding links to its log line, and is copied as Markdown", async ({ page, context, expectedErrors }) => {
  expectedErrors.push(/ERR_CONNECTION_RESET/);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(dashboard.url(chartPage("wiki")));
  await page.getByRole("button", { name: "Copy as Markdown" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/^### .*9\.9\.9[^]*`version-not-found`[^]*```\nError: /);
  // The page asks again by itself.
  await page.route(/\/log\?/, (route) => route.abort("connectionreset"), { times: 1 });
  await page.getByRole("link", { name: /^Log of helm-install-wiki/ }).click();
  await expect(page.getByRole("region", { name: "Log" }).locator("[aria-current]")).toContainText(
    "no chart version found",
  );
});

test("Fix opens the fix of today, for a chart that was visited before it broke", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("blog")));
  await expect(page.getByRole("status", { name: "State" })).toHaveText("Warning");
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("button", { name: /^Show all/ }).click();
  await sandbox.api.patch(paths.helmCharts("kube-system", "blog"), { spec: { jobImage: "Not An Image" } });
  await page.getByRole("link", { name: "Fix blog" }).click();
  await expect(page.getByRole("dialog")).toContainText(/image/i);
  await expect(page.getByRole("dialog")).not.toContainText("replica");
  await sandbox.api.patch(paths.helmCharts("kube-system", "blog"), { spec: { jobImage: null } });
});

test("a log of 50,000 lines opens on its error, finds folded lines, and stays text", async ({ page }) => {
  await sandbox.addChart("noisy", { repo: sandbox.charts.url, chart: "web", targetNamespace: "apps" });
  await waitFor("noisy", () => isInstalled(sandbox.api, "noisy"));
  const lines = Array.from({ length: 50_000 }, (_, i) => (i % 10 < 5 ? `+ trace ${i + 1}` : `output ${i + 1}`));
  lines[39_999] = "Error: \x1b[31m<img src=x onerror=alert(1)> broke";
  sandbox.node.setLog(
    "kube-system",
    (await installPod(sandbox.api, "noisy"))?.metadata.name ?? "",
    `${lines.join("\n")}\n`,
  );

  await page.goto(dashboard.url(chartPage("noisy", "/logs")));
  const log = page.getByRole("region", { name: "Log" });
  await expect(log.locator("[aria-current]")).toHaveText("40000Error: <img src=x onerror=alert(1)> broke");
  await expect(log.locator("[aria-current]")).toBeInViewport();
  expect(await log.locator("[data-index]").count()).toBeLessThan(200);

  await page.getByRole("searchbox").fill("trace 12343");
  await expect(log.getByText("trace 12343")).toBeInViewport();
  await log.getByRole("link", { name: "Line 12343" }).click();
  await page.reload();
  await expect(page).toHaveURL(/pod=helm-install-noisy.*attempt=1#L12343$/);
  await expect(log.locator("[aria-current]")).toHaveText("12343+ trace 12343");
  await expect(page.getByText("50000 lines")).toBeVisible();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8").split("\n")).toHaveLength(50_001);
  await page.goto(page.url().replace("pod=helm-install-noisy", "pod=an-earlier-one"));
  await expect(page.getByText("That pod is gone")).toBeVisible();
  await expect(log.locator("[aria-current]")).toContainText("40000Error");
});

test("a failed hook shows with its own log", async ({ page }) => {
  await sandbox.addChart("migrating", {
    repo: sandbox.charts.url,
    chart: "hooked",
    targetNamespace: "apps",
    failurePolicy: "abort",
    valuesContent: "hook:\n  fail: true\n",
  });
  await page.goto(dashboard.url());
  await page
    .getByRole("row", { name: /^migrating.*hook/ })
    .getByRole("link")
    .click();
  await page
    .locator("section")
    .filter({ has: page.getByRole("heading", { name: "Hooks" }) })
    .getByRole("link")
    .click();
  await expect(page.getByRole("combobox", { name: "Pod" }).locator(":checked")).toContainText("Hook migrating");
  await expect(page.getByRole("region", { name: "Log" }).getByRole("link", { name: "Line 1" })).toBeVisible();
});

test("the Adopt page offers the conflicting object, and the chart then installs", async ({ page }) => {
  await page.goto(dashboard.url("/adopt"));
  await expect(page.getByLabel("Objects")).toHaveValue("apps/ConfigMap/auditor");
  await page.getByRole("button", { name: "Review" }).click();
  await expect(page.getByRole("dialog")).toContainText("meta.helm.sh/release-name: auditor");
  await applyReview(page);
  await expect(page.getByRole("status", { name: "State" })).toHaveText("Healthy");
});

test("job images move to another registry and keep their tag", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 600 });
  await page.goto(dashboard.url("/job-images"));
  await expect(page.getByRole("row", { name: /backup/ })).toContainText("spec.jobImage");
  for (const name of ["backup", "shop"]) await page.getByLabel(`Choose ${name}`, { exact: true }).check();
  await page.getByLabel("Registry", { exact: true }).fill("registry.example.test");
  await page.getByRole("button", { name: "Review 2 charts" }).click();
  await applyReview(page);
  for (const name of ["backup", "shop"])
    await expect(page.getByRole("row", { name: new RegExp(name) })).toContainText(
      /registry\.example\.test\/rancher\/klipper-helm:v0\.13\.3.*deployed/,
    );
  await expect(page.getByText(/^Applied: Change the job image/)).toBeInViewport();
});

test("a bulk run shows whose turn it is, outlives a reload, and can be stopped from another tab", async ({ page }) => {
  await page.goto(dashboard.url("/job-images"));
  await expect(page.getByRole("row", { name: /ingress/ })).toContainText(/in kube-system\s*Healthy/);
  for (const name of ["ingress", "shop"]) await page.getByLabel(`Choose ${name}`, { exact: true }).check();
  await page.getByLabel("Registry", { exact: true }).fill("registry.example.test:5000");
  // The first chart's run cannot start, so its turn lasts.
  await sandbox.api.patch(NODE_PATH, { spec: { unschedulable: true } });
  await page.getByRole("button", { name: "Review 2 charts" }).click();
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Apply to/ })
    .click();
  await expect(page.getByRole("dialog").getByRole("group", { name: "Progress" })).toHaveText(
    "ingress: runningshop: not yet",
  );
  await waitFor(
    "the first write",
    async () => (await sandbox.api.get(paths.helmCharts("kube-system", "ingress"))).spec.jobImage,
  );
  await page.reload();
  await expect(page.getByRole("button", { name: "Stop", exact: true })).toBeVisible();
  const other = await page.context().newPage();
  await other.goto(dashboard.url("/job-images"));
  await expect(other.getByText("Under way: Change the job image of 2 charts")).toBeVisible();
  await other.getByRole("button", { name: "Stop", exact: true }).click();
  for (const tab of [page, other])
    await expect(tab.getByRole("main").getByRole("alert")).toContainText(
      /You stopped it.*Not done: HelmChart kube-system\/shop/,
    );
  await sandbox.api.patch(NODE_PATH, { spec: { unschedulable: null } });

  const later = await page.context().newPage();
  await later.goto(dashboard.url("/job-images"));
  await later.getByRole("button", { name: "Show the result of your last run" }).click();
  await expect(later.getByRole("main").getByRole("alert")).toContainText(/You stopped it.*Undo/);
});

test("the reinstall risks are listed on request", async ({ page }) => {
  await sandbox.addChart("disks", { repo: sandbox.charts.url, chart: "storage", targetNamespace: "apps" });
  await page.goto(dashboard.url("/?only=reinstall-risk"));
  await expect(page.getByRole("row", { name: /^disks/ })).toContainText(
    "it holds CRDs and all their objects and volumes",
  );
  await expect(page.getByRole("row", { name: /^shop/ })).toHaveCount(0);
});

test("a packaged chart is forked under a name that survives, with a warning", async ({ page }) => {
  const chartContent = sandbox.charts.archive("ingress").toString("base64");
  await sandbox.deploy.write("traefik.yaml", manifestOf("HelmChart", "traefik", { chartContent, bootstrap: true }));
  await waitFor("traefik", () => isInstalled(sandbox.api, "traefik"));
  await page.goto(dashboard.url(chartPage("traefik")));
  await page.getByRole("link", { name: "Fork this packaged chart" }).click();
  await expect(page.getByText("Disabling traefik uninstalls its release")).toBeVisible();
  await page.goto(dashboard.url(chartPage("traefik", "/edit")));
  await page.getByLabel("bootstrap", { exact: true }).uncheck();
  await page.getByLabel("targetNamespace", { exact: true }).fill("apps");
  await page.getByRole("button", { name: "Review", exact: true }).click();
  await page.getByRole("link", { name: "Fork it" }).click();
  await expect(page.locator("pre").first()).toContainText("targetNamespace: apps");
  await page.getByLabel("With the change that you reviewed").uncheck();
  await expect(page.locator("pre").first()).toContainText("bootstrap: true");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(download.suggestedFilename()).toBe("traefik-fork.yaml");
  expect(readFileSync(await download.path(), "utf8")).toContain(`bootstrap: true\n  chartContent: ${chartContent}`);
});

test("eight tabs all stay current, also after the first one closes", async ({ context }) => {
  const tabs = [];
  for (let i = 0; i < 8; i++) {
    tabs.push(await context.newPage());
    await tabs[i].goto(dashboard.url("/?q=latecomer"));
    await expect(tabs[i].getByText("Nothing matches")).toBeVisible();
  }
  await tabs.shift().close();
  await sandbox.addChart("latecomer", {});
  for (const tab of tabs) await expect(tab.getByRole("rowheader")).toHaveText([/^latecomer/]);
  await sandbox.api.delete(paths.helmCharts("kube-system", "latecomer"));
  await expect(tabs[0].getByText("Nothing matches")).toBeVisible();
});

test("a crash is quoted, links to its log, and is saved only when asked", async ({ page }, { outputDir }) => {
  const container = {
    name: "main",
    image: "registry.example.test/app:1.0",
    command: ["sh", "-c", "echo fatal: no licence; exit 1"],
  };
  const template = { metadata: { labels: { app: "fussy" } }, spec: { containers: [container] } };
  const spec = { selector: { matchLabels: { app: "fussy" } }, template };
  await sandbox.deploy.write(
    "fussy.yaml",
    JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "fussy", namespace: "apps" }, spec }),
  );
  await page.goto(dashboard.url("/subjects/Addon/kube-system/fussy"));
  const link = page.getByRole("link", { name: /^Log of fussy/ });
  // The first restart has no back-off to hold.
  await expect(link).toHaveAttribute("href", /[?&]attempt=2/);
  await link.click();
  await expect(page.getByRole("region", { name: "Log" }).locator("[aria-current]")).toContainText("fatal: no licence");
  await expect(page).toHaveURL(/[?&]attempt=2/);

  await page.goto(dashboard.url());
  for (const isAsked of [false, true]) {
    await page.getByRole("checkbox", { name: "With application logs" }).setChecked(isAsked);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "Save a snapshot" }).click(),
    ]);
    await download.saveAs(`${outputDir}/${isAsked}.tar.gz`);
    expect(gunzipSync(readFileSync(`${outputDir}/${isAsked}.tar.gz`)).includes("logs/apps/fussy-")).toBe(isAsked);
  }
});

test("a saved snapshot opens through the same pages, read-only", async ({ page, serve }, { outputDir }) => {
  await page.goto(dashboard.url());
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Save a snapshot" }).click(),
  ]);
  const path = `${outputDir}/${download.suggestedFilename()}`;
  await download.saveAs(path);
  const saved = await serve(["--snapshot", path]);
  await page.goto(saved.url(chartPage("wiki")));
  await expect(page.getByText("This is a read-only snapshot")).toBeVisible();
  await expect(page.getByRole("button", { name: "Choose another version" })).toBeDisabled();
  await page.getByRole("link", { name: "Logs" }).click();
  await expect(page.getByRole("region", { name: "Log" })).toContainText("no chart version found");
  const fork = await saved.fetch("/api/fork", { body: { name: "traefik", forDownload: true } });
  expect([fork.status, (await fork.json()).error.message]).toEqual([403, expect.stringContaining("charts are masked")]);
});
