import { defineConfig } from "@playwright/test";
import { launchOptions } from "./e2e/support/chromium";

export default defineConfig({
  globalSetup: "./e2e/sandbox/programs.ts",
  testDir: "e2e/pages",
  testMatch: "*.spec.ts",
  // Each file starts a cluster of its own, and spends much of its time waiting for it.
  workers: 2,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 45_000 },
  reporter: "list",
  use: {
    launchOptions: launchOptions(),
    viewport: { width: 1280, height: 900 },
    actionTimeout: 45_000,
    screenshot: "only-on-failure",
  },
});
