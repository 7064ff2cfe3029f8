import { setTimeout as delay } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { type Api, paths } from "@/e2e/sandbox";
import type { Dashboard } from "@/e2e/support/dashboard";
import type { Browser, Page, Response } from "@playwright/test";
import { TARGET } from "./charts";
import { percentile } from "./timing";

/** Scripts for the page are text, since the TypeScript runner adds helpers to functions that the page lacks. */

const FIRST_ROW = `document.querySelector('table[aria-label="Addons"] tbody a')`;

/** Notes when a frame first shows a row, each long task, and when the top row first shows each revision. */
const OBSERVE = `
  window.seen = { usableAt: 0, tasks: [], revisions: {} };
  new PerformanceObserver((list) => seen.tasks.push(...list.getEntries().map((task) => task.duration)))
    .observe({ type: "longtask" });
  new MutationObserver(() => {
    const revision = /#(\\d+)$/.exec(${FIRST_ROW}?.closest("tr").cells[6].textContent)?.[1];
    if (!revision || revision in seen.revisions) return;
    seen.revisions[revision] = 0;
    requestAnimationFrame(() => {
      seen.usableAt ||= performance.now();
      seen.revisions[revision] = Date.now();
    });
  }).observe(document, { subtree: true, childList: true, characterData: true });
`;

/** Playwright's own wait would break the page's CSP. */
function noted(page: Page, path: string): Promise<number> {
  return page.evaluate(`new Promise((resolve) => {
    const timer = setInterval(() => seen.${path} && (clearInterval(timer), resolve(seen.${path})), 50);
  })`);
}

export interface Visit {
  page: Page;
  usable: number;
  scriptKilobytes: number;
}

/** Opens the overview with an empty browser cache. */
export async function visit(browser: Browser, dashboard: Dashboard): Promise<Visit> {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
  const responses: Response[] = [];
  page.on("response", (response) => response.request().resourceType() === "script" && responses.push(response));
  await page.addInitScript(OBSERVE);
  await page.goto(dashboard.url());
  const usable = await noted(page, "usableAt");
  const scripts = await Promise.all(responses.map((response) => response.body()));
  const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
  return { page, usable, scriptKilobytes: bytes / 1000 };
}

/** The longest task while filtering and scrolling; 0 if none was over 50 ms. */
export async function longestTask(page: Page): Promise<number> {
  await delay(500);
  await page.getByRole("searchbox", { name: "Filter by name or cause" }).focus();
  await page.evaluate("seen.tasks.length = 0");
  for (const key of [..."chart-0005", ...Array<string>(10).fill("Backspace")])
    await page.keyboard.press(key, { delay: 60 });
  for (const distance of [...Array<number>(20).fill(400), -100_000]) {
    await page.mouse.wheel(0, distance);
    await delay(50);
  }
  await delay(500);
  return Math.max(0, ...(await page.evaluate<number[]>("seen.tasks")));
}

/** Renumbers the release of the chart in the top row, and times each change from its request to its frame. */
export async function timeToScreen(page: Page, api: Api, seconds: number): Promise<number> {
  const chart = await page.evaluate<string>(`${FIRST_ROW}.textContent`);
  const renumber = (version: number): Promise<unknown> =>
    api.patch(paths.secrets(TARGET, `sh.helm.release.v1.${chart}.v3`), {
      metadata: { labels: { version: `${version}` } },
    });
  const samples: number[] = [];
  for (let revision = 100, end = Date.now() + seconds * 1000; Date.now() < end; revision++) {
    const sentAt = Date.now();
    await renumber(revision);
    samples.push((await noted(page, `revisions[${revision}]`)) - sentAt);
  }
  await renumber(3);
  return percentile(samples, 0.95);
}
