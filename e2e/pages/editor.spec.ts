import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { type HelmChart, isInstalled, paths, releaseStatus, type Sandbox, startSandbox, waitFor } from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { chartPage, manifestOf } from "@/e2e/support/manifests";
import { applyReview, expect, expectAccessible, test } from "./fixtures";
import { expectInSight } from "./sight";

const PASSWORD = "planted-secret-editor";

let sandbox: Sandbox;
let dashboard: Dashboard;
let fileText: string;

const pathOf = (name: string) => paths.helmCharts("kube-system", name);
const specOf = async (name: string) => (await sandbox.api.get<HelmChart>(pathOf(name)))?.spec;
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });
const yamlOf = (page: Page) => page.getByRole("textbox", { name: "YAML" });

async function review(page: Page) {
  await page.getByRole("button", { name: "Review", exact: true }).click();
  return page.getByRole("dialog");
}

test.beforeAll(async () => {
  sandbox = await startSandbox();
  const { addChart, api, charts, deploy } = sandbox;
  const web = { repo: charts.url, chart: "web", version: "1.0.0", targetNamespace: "apps" };
  fileText = `# Two objects\n${manifestOf("HelmChart", "filed", { ...web, failurePolicy: "retry" })}---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: neighbour\n  namespace: apps\n`;
  await deploy.write("filed.yaml", fileText);
  await addChart("fluxed", web, {
    labels: { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system" },
  });
  await addChart("shared", { ...web, set: { "podAnnotations.motd": `${PASSWORD}-in-set` } });
  await addChart("secretive", { ...web, valuesContent: `# keep me\nauth:\n  password: ${PASSWORD}\nreplicas: 1\n` });
  await addChart("fragile", { ...web, failurePolicy: "abort" });
  for (const name of ["filed", "fluxed", "shared", "secretive", "fragile"])
    await waitFor(name, () => isInstalled(api, name));
  await api.patch(pathOf("fragile"), { spec: { valuesContent: "component: other\n" } });
  await waitFor("fragile to fail", async () => (await releaseStatus(api, "fragile")) === "failed");
  dashboard = await startDashboard(["--kubeconfig", sandbox.kubeconfig]);
});

test.afterAll(async () => {
  await dashboard?.stop();
  await sandbox?.stop();
});

test("a file-owned chart downloads whole only from its pasted original", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("filed", "/edit")));
  await field(page, "version").fill("1.1.0");
  await page.getByRole("button", { name: "Download" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Do not put it on a server");
  await expect(dialog.getByRole("button", { name: "Download filed-2.yaml" })).toBeVisible();
  await dialog.getByRole("textbox").fill(fileText);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    dialog.getByRole("button", { name: "Download filed.yaml" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toBe(fileText.replace("1.0.0", "1.1.0"));
});

test("what is said to last lasts, and what is said to revert reverts", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("filed", "/edit")));
  await field(page, "version").fill("1.1.0");
  await field(page, "createNamespace").check();
  const lasting = (await review(page)).getByRole("region", { name: "Will it last?" });
  await expect(lasting).toContainText("Reverts: spec.version, by the manifest file filed.yaml");
  await expect(lasting).toContainText("Lasts: spec.createNamespace");
  await expect(lasting).toContainText("/var/lib/rancher/k3s/server/manifests/filed.yaml");
  await applyReview(page);
  expect(await specOf("filed")).toMatchObject({ version: "1.1.0", createNamespace: true });
  await sandbox.deploy.restart();
  expect(await specOf("filed")).toMatchObject({ version: "1.0.0", createNamespace: true });
});

test("new values for a file-owned chart go to a HelmChartConfig, with the chart's policy", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("filed", "/edit")));
  await field(page, "valuesContent").fill("replicas: 2");
  await expect(await review(page)).toContainText("Create HelmChartConfig kube-system/filed");
  await applyReview(page);
  const config = await sandbox.api.get<HelmChart>(paths.helmChartConfigs("kube-system", "filed"));
  expect(config).toMatchObject({
    metadata: { labels: { "app.kubernetes.io/managed-by": "refloat" } },
    spec: { valuesContent: "replicas: 2\n", failurePolicy: "retry" },
  });
  await page.getByRole("button", { name: "Values", exact: true }).click();
  await expect(page.getByRole("row", { name: /^replicas/ })).toContainText(
    /HelmChartConfig valuesContent.*shadows 1 from Chart default/,
  );
  await page.getByRole("link", { name: "Edit", exact: true }).click();
  await expect(page.getByText("It sets replicas and failurePolicy.")).toBeVisible();
  await page.getByRole("link", { name: "Edit the HelmChartConfig" }).click();
  await expect(field(page, "valuesContent")).toHaveValue("replicas: 2\n");
});

test("a chart that Flux owns is refused, and then overridden and logged", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("fluxed", "/edit")));
  await expect(page.getByText("This is managed by the Flux Kustomization flux-system/apps")).toBeVisible();
  await field(page, "version").fill("1.1.0");
  const dialog = await review(page);
  await expect(dialog.getByRole("region", { name: "Whose is it?" })).toContainText("Change it in Git");
  await expect(dialog.getByRole("button", { name: /^Apply/ })).toBeDisabled();
  await dialog.getByLabel("Override Flux and write anyway").check();
  await applyReview(page);
  expect((await specOf("fluxed"))?.version).toBe("1.1.0");
  await expect.poll(dashboard.log).toMatch(/"fields":\["spec.version"\].*"overrodeOwner":"the Flux Kustomization/);
});

test("an uninstall lists what goes, wants the name typed, and offers the safer policy", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("fragile", "/edit")));
  await field(page, "failurePolicy").selectOption("reinstall");
  const dialog = await review(page);
  const next = dialog.getByRole("region", { name: "What happens next?" });
  await expect(next).toContainText("uninstalls it first");
  await expect(next.getByRole("listitem")).toContainText(["Deployment fragile"]);
  await expectAccessible(page);
  const apply = dialog.getByRole("button", { name: /^Uninstall and apply/ });
  await dialog.getByLabel("Type fragile to allow the uninstall").fill("fragil");
  await expect(apply).toBeDisabled();
  await dialog.getByLabel("Type fragile to allow the uninstall").fill("fragile");
  await expect(apply).toBeEnabled();
  await dialog.getByLabel("Also set the failure policy to retry").check();
  await expect(next).toContainText("A Job upgrades the release");
  await expect(apply).toHaveCount(0);
});

test("history shows the error and the change, and restores values into the editor", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("fragile", "/edit")));
  await field(page, "version").fill("1.1.0");
  await page.setViewportSize({ width: 400, height: 900 });
  await page.goto(dashboard.url(chartPage("fragile", "?tab=history")));
  await expect(page.getByRole("row", { name: /^2 failed/ })).toContainText("field is immutable");
  await expect(page.getByRole("group", { name: "Values" })).toContainText("+component: other");
  await sandbox.api.patch(paths.secrets("apps", "fragile"), { stringData: { password: "rotated-by-hand" } });
  await sandbox.api.patch("/apis/apps/v1/namespaces/apps/deployments/fragile", { spec: { replicas: 3 } });
  const drift = page.getByRole("group", { name: "Drift" });
  await expect(drift.getByRole("row", { name: /spec\.replicas/ })).toContainText(/1\s*3/);
  await expect(drift.getByRole("row", { name: /data\.password/ })).toContainText("(differs)");
  await expectAccessible(page);
  await expectInSight(page.getByRole("button", { name: "Restore these values" }));
  await page.getByRole("button", { name: "Restore these values" }).click();
  await page.getByRole("dialog", { name: "Replace your draft?" }).getByRole("button", { name: "Replace it" }).click();
  await expect(page.getByText("These are the values of revision 1.")).toBeVisible();
  await expect(field(page, "valuesContent")).toHaveValue("");
  await expect(await review(page)).toContainText("This change alone has no effect");
});

test("two people edit at once: the second sees both, and keeps their text", async ({
  page,
  context,
  expectedErrors,
}) => {
  expectedErrors.push(/409 \(Conflict\)/);
  const other = await context.newPage();
  for (const one of [page, other]) await one.goto(dashboard.url(chartPage("shared", "/edit")));
  await field(page, "valuesContent").fill(`message: mine\nauth: {password: ${PASSWORD}}`);
  await field(other, "version").fill("1.1.0");
  await other
    .locator("details", { has: field(other, "timeout") })
    .locator("summary")
    .click();
  await field(other, "timeout").fill("9m");
  await review(other);
  await applyReview(other);

  const dialog = await review(page);
  await expect(dialog).toContainText("Someone else changed HelmChart kube-system/shared");
  await dialog.getByRole("button", { name: "Compare the two" }).click();
  const mine = dialog.getByRole("group", { name: "What your text would change there" });
  await expect(dialog.getByRole("group", { name: "What has changed" })).toContainText(/\+ +version: 1\.1\.0/);
  await expect(mine).toContainText(/\+ +message: mine/);
  await expect(mine).not.toContainText(/[−+] +(version|timeout)/);
  await expect(dialog).not.toContainText(PASSWORD);
  await dialog.getByRole("button", { name: "Keep my changes on top of theirs" }).click();
  await review(page);
  await applyReview(page);
  expect(await specOf("shared")).toMatchObject({
    version: "1.1.0",
    valuesContent: `message: mine\nauth: {password: ${PASSWORD}}`,
  });
});

test("a merge that leaves my text as it is can be applied, and lists the comment that it left out", async ({
  page,
  expectedErrors,
}) => {
  expectedErrors.push(/409 \(Conflict\)/);
  const web = { repo: sandbox.charts.url, chart: "web", targetNamespace: "apps" };
  await sandbox.addChart("noted", { ...web, valuesContent: "message: old\n" });
  await waitFor("noted", () => isInstalled(sandbox.api, "noted"));
  for (const [mine, comment] of [
    ["one", " # do not change"],
    ["two", ""],
  ]) {
    await page.goto(dashboard.url(chartPage("noted", "/edit")));
    const old = (await specOf("noted"))?.valuesContent?.trimEnd();
    await field(page, "valuesContent").fill(`message: ${mine}\n`);
    await sandbox.api.patch(pathOf("noted"), { spec: { valuesContent: `${old} ${comment}\n` } });
    const dialog = await review(page);
    await dialog.getByRole("button", { name: "Compare the two" }).click();
    if (comment) await expect(dialog).toContainText("no place for 1 comment");
    await dialog.getByRole("button", { name: "Keep my changes on top of theirs" }).click();
    await expect(page.getByText("Your text now builds on")).toBeVisible();
    await expect(page.getByText("# do not change")).toHaveCount(comment ? 1 : 0);
    await review(page);
    await applyReview(page);
    expect((await specOf("noted"))?.valuesContent).toBe(`message: ${mine}\n`);
  }
});

test("a typo in the values is marked at its line while typing", async ({ page }) => {
  await page.goto(dashboard.url(chartPage("secretive", "/edit")));
  await field(page, "valuesContent").fill("replicas: two\nservice:\n  prot: 81\n");
  await expect(page.getByText("The chart's schema refuses replicas. It must be integer.").first()).toBeVisible();
  await expect(page.getByText("Did you mean service.port?").first()).toBeVisible();
  await field(page, "valuesContent").fill("replicas: 2\n");
  await expect(page.getByText("No problems found")).toBeVisible();
});

test("a password is masked in the diff, and survives a reload, an unrelated edit and its undo", async ({ page }) => {
  const before = (await specOf("secretive"))?.valuesContent ?? "";
  const after = before.replace("replicas: 1", "replicas: 2");
  await page.goto(dashboard.url(chartPage("secretive", "/edit")));
  await field(page, "valuesContent").fill(after);
  await page.reload();
  await yamlOf(page).press("Control+z");
  await expect(field(page, "valuesContent")).toHaveValue(after);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);

  const dialog = await review(page);
  await expect(dialog.getByRole("group", { name: /^Changes to/ })).toContainText('password: "********"');
  await expect(dialog).not.toContainText(PASSWORD);
  await applyReview(page);
  expect((await specOf("secretive"))?.valuesContent).toBe(after);
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(PASSWORD);

  await page.getByRole("button", { name: "Undo" }).click();
  await applyReview(page);
  expect((await specOf("secretive"))?.valuesContent).toBe(before);
  await expect(page.getByRole("button", { name: "Redo" })).toBeVisible();
});

test("the YAML shows problems at their line, completes keys, and holds values to the chart's schema", async ({
  page,
}) => {
  await page.goto(dashboard.url(chartPage("secretive", "/edit")));
  await yamlOf(page).click();
  await page.keyboard.press("Control+End");
  await page.keyboard.insertText("  valueContent: x\n");
  await expect(page.getByRole("status", { name: "Problems" })).toContainText(
    /Line \d+: valueContent is not a field.*valuesContent/,
  );
  await page.keyboard.press("Control+z");
  await page.keyboard.type("  jobIm");
  await expect(page.getByRole("option", { name: /jobImage/ })).toBeVisible();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Discard" }).click();

  await yamlOf(page).getByText("replicas: 1").click();
  await page.keyboard.press("End");
  await page.keyboard.type("\npodAnn");
  await expect(page.getByRole("option", { name: /podAnnotations/ })).toBeVisible();
  await field(page, "valuesContent").fill("replicas: two");
  const dialog = await review(page);
  await expect(dialog).toContainText("The chart's schema refuses replicas");
  await expect(dialog.getByRole("button", { name: /^Apply/ })).toBeDisabled();
});

test("a new chart is made from a file as Windows saves it and an uploaded archive", async ({ page }) => {
  await page.goto(dashboard.url("/new"));
  const text = `\uFEFF# mine\n${manifestOf("HelmChart", "uploaded", { targetNamespace: "apps" })}`.replaceAll(
    "\n",
    "\r\n",
  );
  await page
    .getByLabel("Open a file")
    .setInputFiles({ name: "a.yaml", mimeType: "text/yaml", buffer: Buffer.from(text, "utf16le") });
  await expect(field(page, "name")).toHaveValue("uploaded");
  await page
    .getByLabel("Upload a .tgz")
    .setInputFiles({ name: "web.tgz", mimeType: "application/gzip", buffer: sandbox.charts.archive("web", "1.0.0") });
  await expect(yamlOf(page)).toContainText(/# mine.*chartContent: web 1\.0\.0/);
  await review(page);
  await applyReview(page);
  await expect(page.getByRole("status", { name: "State" })).toHaveText("Healthy");
});

test("a user who may not write is told before typing, and can still download", async ({ page, serve }) => {
  const { kubeconfig } = await sandbox.createUser("reader", [
    { rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] }] },
  ]);
  const readers = await serve(["--kubeconfig", kubeconfig]);
  await page.goto(readers.url(chartPage("shared", "/edit")));
  await expect(page.getByText("You may not patch HelmCharts in kube-system")).toBeVisible();
  await field(page, "version").fill("1.0.0");
  await expect(page.getByRole("button", { name: "Review" })).toBeDisabled();
  await page.getByRole("button", { name: "Download" }).click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download shared.yaml" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toContain("version: 1.0.0");
});
