import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

interface Fixtures {
  /** Console errors that this test causes on purpose, such as the browser's note on a 409. */
  expectedErrors: RegExp[];
  /** Starts a dashboard that ends with the test. */
  serve: typeof startDashboard;
  watchdog: void;
}

/** Every test fails on a request that leaves the origin, a console error or an uncaught exception. */
export const test = base.extend<Fixtures>({
  expectedErrors: async ({}, provide) => provide([]),
  serve: async ({ context }, provide) => {
    const started: Dashboard[] = [];
    await provide(async (...args) => {
      const dashboard = await startDashboard(...args);
      started.push(dashboard);
      return dashboard;
    });
    // An open page would log its broken stream.
    for (const page of context.pages()) await page.close();
    for (const dashboard of started) await dashboard.stop();
  },
  watchdog: [
    async ({ context, expectedErrors }, provide) => {
      const complaints: string[] = [];
      context.on(
        "console",
        (message) => message.type() === "error" && complaints.push(`${message.text()} (${message.location().url})`),
      );
      context.on("weberror", (error) => complaints.push(String(error.error().stack)));
      context.on("request", (request) => {
        const { origin, hostname } = new URL(request.url());
        const isOwn = request.isNavigationRequest()
          ? hostname === "127.0.0.1"
          : origin === new URL(request.frame().url()).origin;
        if (!isOwn) complaints.push(`A request left the origin: ${request.url()}`);
      });
      await provide();
      expect(complaints.filter((complaint) => !expectedErrors.some((pattern) => pattern.test(complaint)))).toEqual([]);
    },
    { auto: true },
  ],
});

export { expect };

/** No axe violation, and nothing that makes the page or a table scroll sideways. */
export async function expectAccessible(page: Page): Promise<void> {
  // The pages have no frames, so axe needs no second page to join its results in.
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ preload: false }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join("\n")}`)).toEqual([]);
  const scrolling = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll("div:has(> table)")]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ ariaLabel, tagName }) => ariaLabel ?? tagName),
  );
  expect(scrolling).toEqual([]);
}

/** Applies the change under review, and waits for the dialog to close. */
export async function applyReview(page: Page): Promise<void> {
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /[Aa]pply to / })
    .click();
  await expect(page.getByRole("dialog")).toBeHidden();
}
