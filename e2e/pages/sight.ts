import { expect, type Locator } from "@playwright/test";

/** It needs no sideways scrolling, of the page or of a table. */
export async function expectInSight(element: Locator): Promise<void> {
  const overhang = await element.evaluate((one) => one.getBoundingClientRect().right - window.innerWidth);
  expect(overhang).toBeLessThanOrEqual(0);
}
