import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | undefined | null | "" | 0;

/** Polls until `probe` gives something truthy, and returns that. An error from the probe is passed on at once. */
export async function waitFor<T>(
  description: string,
  probe: () => T | Falsy | Promise<T | Falsy>,
  timeoutMs = 30_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 25; ; pause = Math.min(pause * 1.2, 300)) {
    const result = await probe();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}`);
    await sleep(pause);
  }
}
