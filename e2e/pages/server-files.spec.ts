import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, expectAccessible, test } from "./fixtures";

/** Reading a server's files: a folder beside the demo's snapshot. */

const MANIFESTS = "/var/lib/rancher/k3s/server/manifests";
const TOKEN = "the-join-token";
const FILES = {
  "/etc/hostname": "server-1\n",
  "/etc/rancher/k3s/config.yaml": `token: ${TOKEN}\ndisable: [traefik]\n`,
  "/etc/rancher/k3s/config.yaml.d/50-site.yaml": "disable: [servicelb]\n",
  "/var/lib/rancher/k3s/server/token": TOKEN,
  [`${MANIFESTS}/logging.yaml`]: `${"# ours\n".repeat(80)}apiVersion: v1\nkind: ConfigMap\ndata:\n  level: {{ LEVEL }}\n`,
  [`${MANIFESTS}/My <b>App.yaml`]: `apiVersion: v1\nkind: Secret\nstringData:\n  join: ${TOKEN}\n`,
};

let root: string;
let dashboard: Dashboard;

test.beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), "refloat-server-"));
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(root + path), { recursive: true });
    writeFileSync(root + path, text);
  }
  dashboard = await startDashboard(["--snapshot", "demo", "--server-files", root]);
});
test.afterAll(async () => {
  await dashboard?.stop();
  rmSync(root, { recursive: true });
});

test("the File link opens the real file at the faulty line", async ({ page }) => {
  await page.goto(dashboard.url("/subjects/Addon/kube-system/logging"));
  await page.getByRole("list", { name: "Install chain" }).getByRole("link", { name: "logging.yaml:84" }).click();
  const line = page.getByRole("main").locator("[aria-current]");
  await expect(line).toContainText("level: {{ LEVEL }}");
  await expect(line).toContainText("nothing will fill it");
  await expect(line).toBeInViewport();
  await expectAccessible(page);
});

test("a Server shows what no Addon can, follows its files, and never shows a token", async ({ page }) => {
  await page.goto(dashboard.url());
  await page
    .getByRole("row", { name: /^server-1 Server/ })
    .getByRole("link")
    .click();
  await expect(page.getByRole("heading", { name: /^My <b>App.yaml on server-1 is never applied/ })).toBeVisible();
  await expect(page.getByRole("heading", { name: /replaces the disable list/ })).toBeVisible();
  writeFileSync(`${root}${MANIFESTS}/.kept.yaml`, "");
  symlinkSync("/nowhere", `${root}${MANIFESTS}/old.yaml`);
  await page.getByRole("button", { name: "Configuration" }).click();
  await expect(page.getByRole("row", { name: /^token/ })).toContainText("********");
  await expect(page.getByRole("row", { name: /^disable/ })).toHaveText(/servicelb.*50-site.yaml:1/);
  await page.getByRole("button", { name: "Files" }).click();
  await expect(page.getByRole("row", { name: /old.yaml/ })).toContainText("Leads nowhere", { timeout: 30_000 });
  await expect(page.getByRole("row").last()).toContainText(".kept.yaml");
  await expectAccessible(page);
  await page.getByRole("link", { name: /My <b>App/ }).click();
  await expect(page.getByText("join: ********")).toBeVisible();

  const route = "/api/subjects/Server/-/server-1";
  const ofFiles = Object.keys(FILES).map((path) => `${route}/files?path=${encodeURIComponent(path)}`);
  const answers = await Promise.all([route, `${route}/files`, ...ofFiles].map((path) => dashboard.fetch(path)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 404, 200, 200, 404, 200, 200]);
  for (const answer of answers) expect(await answer.text()).not.toContain(TOKEN);
});
