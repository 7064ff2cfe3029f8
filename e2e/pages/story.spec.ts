import { startSandbox, type Sandbox } from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { manifestOf } from "@/e2e/support/manifests";
import { applyReview, expect, expectAccessible, test } from "./fixtures";

const MIRRORED_IMAGE = "registry.example.test/rancher/klipper-helm:v0.13.3-build20260727";

let sandbox: Sandbox;
let dashboard: Dashboard;

test.beforeAll(async () => {
  sandbox = await startSandbox({ distribution: "rke2", network: "needs-cni" });
  sandbox.node.setAirGapped(true);
  dashboard = await startDashboard([
    "--kubeconfig",
    sandbox.kubeconfig,
    "--helm",
    sandbox.programs.helm,
    "--fetch-charts",
  ]);
});

test.afterAll(async () => {
  await dashboard?.stop();
  await sandbox?.stop();
});

test("a new cluster goes from a broken file to healthy charts, with no reload", async ({ page }) => {
  const { deploy, charts } = sandbox;
  const canal = manifestOf("HelmChart", "canal", { valuesContent: "mtu: 1400\n" });
  await deploy.write("canal.yaml", `${canal}  jobImage: {{ HELM_IMAGE }}:{{ HELM_TAG }}\n`);
  await deploy.write(
    "ingress.yaml",
    manifestOf("HelmChart", "ingress", { repo: charts.url, chart: "ingress", jobImage: MIRRORED_IMAGE }),
  );

  await page.goto(dashboard.url());
  let loads = 0;
  page.on("load", () => loads++);
  const row = (name: string, kind = "HelmChart") =>
    page.getByRole("row").filter({ has: page.getByRole("rowheader", { name: `${name} ${kind}`, exact: true }) });
  const overview = () => page.getByRole("link", { name: "Overview" }).click();
  const review = page.getByRole("dialog");

  await test.step("the Addon is stuck, and says where", async () => {
    await expect(row("canal", "Addon")).toContainText(/Stuck.*canal\.yaml on server-1 is not valid YAML near line \d+/);
    await expectAccessible(page);
    await row("canal", "Addon").getByRole("link").click();
    await expect(page.locator("[aria-current=step]")).toContainText("File");
    await expect(page.getByRole("article")).toContainText("/var/lib/rancher/rke2/server/manifests/canal.yaml");
    await expectAccessible(page);
  });

  await test.step("the chart has no source, and gets one in the editor", async () => {
    await deploy.write("canal.yaml", canal);
    await overview();
    await page.getByRole("button", { name: "No source 1" }).click();
    await expect(page).toHaveURL(/only=no-source/);
    await expect(page.getByRole("rowheader")).toHaveCount(1);
    await expect(row("canal")).toContainText("No chart source");
    await row("canal").getByRole("link").click();
    await page.getByRole("link", { name: "Edit", exact: true }).click();
    await page.getByLabel("repo", { exact: true }).fill(charts.url);
    await page.getByLabel("chart", { exact: true }).fill("canal");
    await expect(page.getByRole("textbox", { name: "YAML" })).toContainText("chart: canal");
    await expect(page.getByRole("status", { name: "Problems" })).toContainText("No problems found");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Review" }).click();
    await expect(review).toContainText("A Job installs the release kube-system/canal.");
    await expect(review).toContainText("Create DaemonSet kube-system/canal");
    await expectAccessible(page);
    await applyReview(page);
  });

  await test.step("its pod is Pending: canal needs bootstrap, and ingress waits for canal", async () => {
    await expect(page.getByRole("article")).toContainText("lacks bootstrap: true");
    await overview();
    await expect(row("canal")).toContainText("Not scheduled");
    await expect(row("ingress")).toContainText("Waits for the pod network, which canal has yet to provide");
    await expect(page.getByRole("listitem").filter({ hasText: "lacks bootstrap" })).toContainText("blocks ingress");
    await expect(page.getByRole("link", { name: "Fix ingress" })).toHaveCount(0);
    await page.getByRole("link", { name: "Fix canal" }).click();
    await expect(review).toContainText("bootstrap: true");
    await applyReview(page);
  });

  await test.step("the job image cannot be pulled, and is overridden", async () => {
    await expect(page.getByRole("article").first()).toContainText("the node cannot reach the registry docker.io");
    await page.getByRole("link", { name: "Logs" }).click();
    await expect(page.getByText("This pod has not started")).toBeVisible();
    await expect(page.getByRole("list", { name: "Timeline" })).toContainText("Failed to pull image");
    await page.getByRole("link", { name: "Back to canal" }).click();
    await page.getByRole("link", { name: "Edit", exact: true }).click();
    await page.getByLabel("jobImage").fill(MIRRORED_IMAGE);
    await page.getByRole("button", { name: "Review" }).click();
    await expect(review.getByRole("group", { name: /^Changes to/ })).toContainText(`jobImage: ${MIRRORED_IMAGE}`);
    await expect(review.getByRole("region", { name: "Will it last?" })).toContainText("Lasts: spec.jobImage");
    await applyReview(page);
  });

  await test.step("the log shows the install, and both charts turn healthy", async () => {
    await page.getByRole("link", { name: "Logs" }).click();
    await expect(page.getByRole("region", { name: "Log" })).toContainText("STATUS: deployed");
    await expectAccessible(page);
    await overview();
    await expect(row("canal")).toContainText("Healthy");
    await expect(row("ingress")).toContainText("Healthy");
    await expect(page.getByRole("heading", { name: "Root causes" })).toBeHidden();
  });
  expect(loads).toBe(0);
});
