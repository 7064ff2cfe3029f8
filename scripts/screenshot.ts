// Makes the README's picture from the sandbox: npm run screenshot
import { chromium } from "@playwright/test";
import { startSandbox } from "@/e2e/sandbox";
import { addNetworkDeadlock, seedForPeople } from "@/e2e/sandbox/scenario";
import { launchOptions } from "@/e2e/support/chromium";
import { startDashboard } from "@/e2e/support/dashboard";
import { chartPage } from "@/e2e/support/manifests";

const SCALE = 1.5;

const sandbox = await startSandbox();
await seedForPeople(sandbox);
const flags = ["--kubeconfig", sandbox.kubeconfig, "--helm", sandbox.programs.helm, "--fetch-charts"];
const dashboard = await startDashboard(flags);
const browser = await chromium.launch(launchOptions());
const page = await browser.newPage({ viewport: { width: 700, height: 1400 }, deviceScaleFactor: SCALE });

await page.goto(dashboard.url(chartPage("shop", "/edit")));
await page.getByLabel("valuesContent", { exact: true }).fill("replicas: 3\ncomponent: store");
await page.getByRole("button", { name: "Review", exact: true }).click();
await page.getByRole("button", { name: "Go to the line" }).waitFor();
const review = await page.getByRole("dialog").screenshot();

await addNetworkDeadlock(sandbox);
const height = Math.round((await page.getByRole("dialog").boundingBox())?.height ?? 0);
await page.setViewportSize({ width: 1100, height });
await page.goto(dashboard.url("/?kind=HelmChart&state=stuck"));
await page.getByRole("row", { name: /^canal.*lacks bootstrap/ }).waitFor();
const overview = await page.screenshot();

const sheet = await browser.newPage({ viewport: { width: 2000, height }, deviceScaleFactor: SCALE });
const pictures = [overview, review].map(
  (png) =>
    `<img height="${height}" style="border:1px solid #ccc;border-radius:8px" src="data:image/png;base64,${png.toString("base64")}">`,
);
await sheet.setContent(`<main style="display:inline-flex;gap:16px">${pictures.join("")}</main>`);
await sheet.getByRole("main").screenshot({ path: "docs/overview.png", omitBackground: true });
await browser.close();
await dashboard.stop();
await sandbox.stop();
