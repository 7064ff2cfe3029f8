import { report } from "./report";

export interface Queue {
  add(key: string, delayMs?: number): void;
  /** Holds new work back, and resolves when the work under way is over. */
  pause(): Promise<void>;
  resume(): void;
}

/** A controller's work queue: one run per key at a time, requests coalesced, failures tried again with back-off. */
export function createQueue(name: string, signal: AbortSignal, work: (key: string) => Promise<void>): Queue {
  const waiting = new Set<string>();
  const running = new Map<string, Promise<void>>();
  const failures = new Map<string, number>();
  const timers = new Map<string, NodeJS.Timeout>();
  let paused = false;

  function add(key: string, delayMs = 0): void {
    if (delayMs > 0) {
      clearTimeout(timers.get(key));
      timers.set(key, setTimeout(add, delayMs, key).unref());
      return;
    }
    waiting.add(key);
    drain();
  }

  function drain(): void {
    if (paused || signal.aborted) return;
    for (const key of waiting) {
      if (running.has(key)) continue;
      waiting.delete(key);
      const done = attempt(key).then(() => {
        running.delete(key);
        drain();
      });
      running.set(key, done);
    }
  }

  async function attempt(key: string): Promise<void> {
    try {
      await work(key);
      failures.delete(key);
    } catch (error) {
      report(`${name} ${key}`, error);
      const count = failures.get(key) ?? 0;
      failures.set(key, count + 1);
      add(key, Math.min(100 * 2 ** count, 5000));
    }
  }

  return {
    add,
    async pause() {
      paused = true;
      await Promise.all(running.values());
    },
    resume() {
      paused = false;
      drain();
    },
  };
}
