import { type HelmChart, paths, type Sandbox, startSandbox } from "@/e2e/sandbox";
import type { DeployController } from "@/e2e/sandbox/deploy-controller";
import { type Sshd, startSshd } from "@/e2e/sandbox/sshd";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { chartPage, manifestOf } from "@/e2e/support/manifests";
import { appendFileSync, chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyReview, expect, expectAccessible, test } from "./fixtures";

const MIRRORED_IMAGE = "registry.example.test/rancher/klipper-helm:v0.13.3-build20260727";
const [TOKEN, PASSWORD] = ["K10c0ffee::server:never-on-a-page", "only-in-the-download"];
const REGISTRIES = `configs:\n  registry.example.test:\n    auth:\n      username: robot\n      password: ${PASSWORD}\n`;
const PLACEHOLDERS = "  jobImage: {{ HELM_IMAGE }}:{{ HELM_TAG }}\n";
const CANAL = manifestOf("HelmChart", "canal", { valuesContent: "mtu: 1400\n" });
/** The two servers' copies, with these lines at the end of the spec. */
const copiesWith = (lines: string) => [
  `# The pod network\n${CANAL}${lines}`,
  `\uFEFF${CANAL.replace("name: canal", "name:   canal # do not rename")}${lines}---\n# Edited on Windows\n`.replaceAll(
    "\n",
    "\r\n",
  ),
];

let sandbox: Sandbox;
let servers: DeployController[];
let sshd: Sshd;
let dashboard: Dashboard;

test.beforeAll(async () => {
  sshd = startSshd();
  sandbox = await startSandbox({ distribution: "rke2", network: "needs-cni" });
  sandbox.node.setAirGapped(true);
  servers = [sandbox.deploy, await sandbox.addServer("server-2")];
  const flags = ["--kubeconfig", sandbox.kubeconfig, "--helm", sandbox.programs.helm, "--fetch-charts"];
  for (const [i, server] of servers.entries()) {
    writeFileSync(join(server.root, "etc/rancher/rke2/config.yaml"), `token: ${TOKEN}\nkubelet-arg: [max-pods=250]\n`);
    writeFileSync(join(server.root, "etc/rancher/rke2/registries.yaml"), REGISTRIES);
    await server.write("canal.yaml", copiesWith(PLACEHOLDERS)[i]);
    chmodSync(join(server.dir, "canal.yaml"), 0o640);
    flags.push("--server-files", (await sshd.serve(server.root)).url);
  }
  dashboard = await startDashboard(flags, { env: { PATH: sshd.path } });
});

test.afterAll(async () => {
  await dashboard?.stop();
  await Promise.all([sshd?.stop(), sandbox?.stop()]);
});

test("a new cluster is fixed through its servers' files alone, over ssh, and stays fixed", async ({ page }) => {
  const review = page.getByRole("dialog");
  const row = (name: string, kind: string) =>
    page.getByRole("row").filter({ has: page.getByRole("rowheader", { name: `${name} ${kind}`, exact: true }) });
  const overview = () => page.getByRole("link", { name: "Overview" }).first().click();
  const shown: string[] = [];
  page.on("response", (response) => void response.text().then((text) => shown.push(text), String));
  const applyToFiles = async (line: string) => {
    for (const name of ["server-1", "server-2"])
      await expect(review.getByRole("group", { name: new RegExp(`/canal.yaml on ${name}$`) })).toContainText(line);
    await applyReview(page);
    await expect(page.getByText("Waiting for the server to apply canal.yaml.").or(applied)).toBeVisible();
    for (const server of servers) await server.scan();
  };
  const applied = page.getByText("The server has applied canal.yaml.");

  await test.step("the file has placeholders, and is repaired in the editor", async () => {
    await page.goto(dashboard.url());
    await row("canal", "Addon").getByRole("link").click();
    await page.locator("[aria-current=step]").getByRole("link").first().click();
    await page.getByRole("link", { name: "Edit", exact: true }).click();
    await expect(page.getByRole("status", { name: "Problems" })).toContainText("{{ HELM_IMAGE }} is left in");
    await expectAccessible(page);
    // The cursor starts on the faulty line.
    for (const key of ["Shift+ArrowDown", "Delete"]) await page.getByRole("textbox", { name: "YAML" }).press(key);
    await page.getByRole("button", { name: "Review" }).click();
    await expect(review).toContainText("The server will create HelmChart kube-system/canal");
    await expectAccessible(page);
    await applyToFiles("HELM_IMAGE");
    await expect(applied).toBeVisible();
  });

  await test.step("the chart has no source", async () => {
    await overview();
    await expect(row("canal", "HelmChart")).toContainText("No chart source");
    await row("canal", "HelmChart").getByRole("link").first().click();
    await page.getByRole("link", { name: "Edit", exact: true }).click();
    await page.getByLabel("repo", { exact: true }).fill(sandbox.charts.url);
    await page.getByLabel("chart", { exact: true }).fill("canal");
    await page.getByRole("button", { name: "Review" }).click();
    await expect(review).toContainText("Create DaemonSet kube-system/canal");
    await applyToFiles("chart: canal");
  });

  await test.step("it lacks bootstrap", async () => {
    await expect(page.getByRole("article").first()).toContainText("lacks bootstrap: true");
    await overview();
    await page.getByRole("link", { name: "Fix canal" }).click();
    await applyToFiles("bootstrap: true");
  });

  await test.step("its job image cannot be pulled", async () => {
    await expect(page.getByRole("article").first()).toContainText("the node cannot reach the registry docker.io");
    await page.getByRole("link", { name: "Edit", exact: true }).click();
    await page.getByLabel("jobImage").fill(MIRRORED_IMAGE);
    await page.getByRole("button", { name: "Review" }).click();
    await applyToFiles(`jobImage: ${MIRRORED_IMAGE}`);
    await overview();
    await expect(row("canal", "HelmChart")).toContainText("Healthy");
  });

  await test.step("the files hold it all, so a restart changes nothing", async () => {
    const spec = { repo: sandbox.charts.url, chart: "canal", bootstrap: true, jobImage: MIRRORED_IMAGE };
    const lines = Object.entries(spec).map(([key, value]) => `  ${key}: ${value}\n`);
    const files = servers.map(({ dir }) => join(dir, "canal.yaml"));
    expect(files.map((file) => readFileSync(file, "utf8"))).toEqual(copiesWith(lines.join("")));
    expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o640, 0o640]);
    for (const server of servers.toReversed()) await server.restart();
    const chart = await sandbox.api.get<HelmChart>(paths.helmCharts("kube-system", "canal"));
    expect(chart.spec).toMatchObject(spec);
    expect(chart.metadata.managedFields.filter(({ manager }) => manager.includes("refloat"))).toEqual([]);
    await expect(row("canal", "HelmChart")).toContainText("Healthy");
  });

  await test.step("registries.yaml starts from a server's, and only its download has the password", async () => {
    await page.getByRole("link", { name: "Air gap" }).first().click();
    await page.getByRole("link", { name: "Build registries.yaml" }).first().click();
    await expect(page.getByRole("group", { name: "The built file" })).toContainText("registry.example.test");
    expect(shown.filter((text) => text.includes(TOKEN) || text.includes(PASSWORD))).toEqual([]);
    expect(shown.join()).toContain("/etc/rancher/rke2/registries.yaml");
    const download = page.waitForEvent("download");
    await page.getByRole("button", { name: "Download registries.yaml" }).click();
    expect(readFileSync(await (await download).path(), "utf8")).toContain(`password: ${PASSWORD}`);
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.getByRole("group", { name: "The built file" }).getByRole("button", { name: "Copy" }).click();
    await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain(`password: ${PASSWORD}`);
  });
});

test("a new file is awaited, undone, and compared with a copy that has changed", async ({ page, expectedErrors }) => {
  expectedErrors.push(/status of 40[49]/);
  const [review, undo] = [page.getByRole("dialog"), page.getByRole("button", { name: "Undo" })];
  const saveAsFile = async (name: string) => {
    await page.goto(dashboard.url("/new"));
    // Unmanaged, it starts no Job.
    const annotations = { "helmcharts.helm.cattle.io/unmanaged": "true" };
    const buffer = Buffer.from(
      manifestOf("HelmChart", name, { repo: sandbox.charts.url, chart: "web" }, { annotations }),
    );
    await page.getByLabel("Open a file").setInputFiles({ name: "a.yaml", mimeType: "text/yaml", buffer });
    await expect(page.getByLabel("name", { exact: true })).toHaveValue(name);
    await page.getByRole("button", { name: "Review" }).click();
    await page.getByLabel("Save it as a file on every server").check();
    await expect(review).toContainText(`${name}.yaml on server-2`);
    await applyReview(page);
  };
  for (const server of servers) server.scanEvery(2 ** 30);

  await saveAsFile("fresh");
  await expect(page.getByText("Waiting for the server's next scan")).toBeVisible();
  await expect(page.getByText("does not exist")).toBeHidden();
  await page.goto(dashboard.url(chartPage("fresh", "/edit")));
  await expect(page.getByText("Waiting for the server to apply your last change")).toBeVisible();
  for (const server of servers) await server.scan();
  await expect(page.getByLabel("chart", { exact: true })).toHaveValue("web");
  await page.getByRole("link", { name: "Back to fresh" }).click();
  const link = page.getByRole("list", { name: "Install chain" }).getByRole("listitem").first();
  await expect(link).toContainText("fresh.yaml:6");
  await undo.click();
  await applyReview(page);
  await expect(link).toContainText("fresh.yaml is on no server");

  await saveAsFile("altered");
  appendFileSync(join(servers[1].dir, "altered.yaml"), "  timeout: 9m\n");
  await undo.click();
  await expect(review).toContainText("can no longer be undone");
  await expect(review.getByRole("button", { name: "Try again" })).toBeHidden();
  await review.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("Written: Create")).toBeHidden();

  const path = "/var/lib/rancher/rke2/server/manifests/altered.yaml";
  await page.goto(dashboard.url(`/files?server=server-1&path=${path}`));
  await expect(page.getByRole("group", { name: "How server-2 differs" })).toContainText(/\+ +timeout: 9m/);
  await expectAccessible(page);
});
