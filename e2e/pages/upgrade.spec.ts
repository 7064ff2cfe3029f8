import { findPrograms } from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { archiveOf, manifestOf, OVERRIDES } from "@/e2e/upgrade/releases";
import { config, inline, named, node, ofAddon, type Raw, record } from "@/fixtures/objects";
import { readChartArchive } from "@/lib/helm/archive";
import { parseValues } from "@/lib/helm/values";
import { toYaml } from "@/lib/yaml/write";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, expectAccessible, test } from "./fixtures";

const NAME = "rke2-metrics-server";
let [folder, dashboard] = ["", undefined as Dashboard | undefined];

function installedChart(): Raw[] {
  const archive = archiveOf(NAME, "old");
  const { files } = readChartArchive(archive, NAME);
  const templates = [
    { name: "templates/settings.yaml", data: files.get("templates/settings.yaml")?.toString("base64") ?? "" },
  ];
  const { values } = parseValues(String(files.get("values.yaml")));
  return [
    named(NAME, inline(archive.toString("base64")), ofAddon(NAME)),
    config({ valuesContent: toYaml(OVERRIDES[NAME] ?? {}) }, NAME),
    record(1, "deployed", { name: NAME, values, body: { chart: { templates, metadata: { apiVersion: "v2" } } } }),
  ];
}

test.beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "refloat-upgrade-"));
  const server = node("server-1", [], { status: { nodeInfo: { kubeletVersion: "v1.34.3+rke2r1" } } });
  const dump = join(folder, "dump.json");
  writeFileSync(dump, JSON.stringify({ apiVersion: "v1", kind: "List", items: [server, ...installedChart()] }));
  dashboard = await startDashboard(["--snapshot", dump, "--helm", (await findPrograms()).helm]);
});

test.afterAll(async () => {
  await dashboard?.stop();
  rmSync(folder, { recursive: true });
});

test("an upgrade is checked, first without its charts and then with them", async ({ page, expectedErrors }) => {
  expectedErrors.push(/status of 400/);
  await page.goto(dashboard?.url("/upgrade") ?? "");
  await page.getByRole("button", { name: "v1.35.7+rke2r1" }).click();
  await expect(page.getByText("Nothing stands in the way, in what could be checked")).toBeVisible();
  await expect(page.getByText(/rke2-images-core/)).toBeVisible();

  const choose = (name: string, text: string): Promise<void> =>
    page.getByLabel("Choose files").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await choose("images.tar.zst", "Not Found");
  await expect(page.getByText("images.tar.zst is not a whole images tarball")).toBeVisible();
  await choose(`${NAME}.yaml`, manifestOf(NAME, "new"));
  await expect(
    page.getByRole("heading", { name: "fails on your enableMetricCache; it reads metricCache.enabled" }),
  ).toBeVisible();
  await page.getByText("Evidence, and why").click();
  await expect(page.getByText("That option has been removed.")).toBeVisible();
  await page.setViewportSize({ width: 400, height: 800 });
  await expectAccessible(page);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toContain(
    `- [ ] **HelmChart kube-system/${NAME}**, before the upgrade`,
  );
});
