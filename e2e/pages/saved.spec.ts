import { chartPage } from "@/e2e/support/manifests";
import { asClusterInfo } from "@/fixtures/bundles";
import { filesOf } from "@/fixtures/judging";
import { failing, installed } from "@/fixtures/scenes";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./fixtures";

/** The pages on a cluster that was saved only in part. */

test("a chart that is inferred from a dump offers its log, and no change", async ({ page, serve }) => {
  const dump = test.info().outputPath("dump.txt");
  writeFileSync(dump, asClusterInfo(filesOf(failing("Error: boom"))));
  const dashboard = await serve(["--snapshot", dump]);
  await page.goto(dashboard.url(chartPage("web")));
  await expect(page.getByText("Inferred from its pod")).toBeVisible();
  await expect(page.getByRole("link", { name: "Logs", exact: true })).toBeVisible();
  await expect(page.getByText(/^(Edit|Open the editor →|Run again|Stop managing it|YAML)$/)).toHaveCount(0);
});

test("what a snapshot lacks is not called absent", async ({ page, serve }) => {
  const folder = test.info().outputPath();
  for (const [name, body] of filesOf(installed(), ["Pod", "Secret"])) writeFileSync(join(folder, name), body);
  const dashboard = await serve(["--snapshot", folder]);
  await page.goto(dashboard.url("/job-images"));
  await expect(page.getByRole("row", { name: /web/ })).toContainText("not visible");
  await page.goto(dashboard.url(chartPage("web", "?tab=history")));
  await expect(page.getByText("The release is not visible")).toBeVisible();
  await page.goto(dashboard.url(chartPage("web", "/logs")));
  await expect(page.getByText(/These are its Events/)).not.toContainText("There is no pod");
});
