// Makes the README's picture from the sandbox: npm run screenshot
import { chromium } from "@playwright/test";
import { startSandbox } from "@/e2e/sandbox";
import { seedBrokenCharts } from "@/e2e/sandbox/scenario";
import { launchOptions } from "@/e2e/support/chromium";
import { startDashboard } from "@/e2e/support/dashboard";

const sandbox = await startSandbox();
await seedBrokenCharts(sandbox);
const dashboard = await startDashboard(["--kubeconfig", sandbox.kubeconfig]);
const browser = await chromium.launch(launchOptions());
const page = await browser.newPage({ viewport: { width: 1280, height: 592 }, deviceScaleFactor: 1.5 });
await page.goto(dashboard.url());
await page.getByRole("heading", { name: "Root causes" }).waitFor();
await page.screenshot({ path: "docs/overview.png" });
await browser.close();
await dashboard.stop();
await sandbox.stop();
