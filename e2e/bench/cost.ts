import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { ENTRY } from "@/e2e/support/cli";
import type { Dashboard } from "@/e2e/support/dashboard";
import { environmentWith } from "@/e2e/support/environment";
import { timed } from "./timing";

/** What a process costs: time, CPU time and memory. */

export interface Cost {
  code: number | null;
  stdout: string;
  stderr: string;
  seconds: number;
  cpuSeconds: number;
  /** Only Refloat tells it. */
  megabytes: number;
}

const TELL_PEAK = `data:text/javascript,import { writeSync } from "node:fs"; process.on("exit", () => writeSync(3, process.resourceUsage().maxRSS + " KB "))`;

export async function costOf(command: string[], env?: Record<string, string>): Promise<Cost> {
  const startedAt = performance.now();
  // The last line of `times` has the user and system time of the shell's children.
  const child = spawn("sh", ["-c", '"$@"; code=$?; times >&3; exit $code', "sh", ...command], {
    env: environmentWith(env),
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const outputs = child.stdio.slice(1).map((stream) => text(stream as NodeJS.ReadableStream));
  const [[stdout = "", stderr = "", usage = ""]] = await Promise.all([Promise.all(outputs), once(child, "close")]);
  const times = [...usage.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  return {
    code: child.exitCode,
    stdout,
    stderr,
    seconds: (performance.now() - startedAt) / 1000,
    cpuSeconds: times.reduce((sum, [, minutes, seconds]) => sum + Number(minutes) * 60 + Number(seconds), 0),
    megabytes: Number(/(\d+) KB/.exec(usage)?.[1]) / 1024,
  };
}

export function costOfRefloat(...args: string[]): Promise<Cost> {
  return costOf([process.execPath, "--import", TELL_PEAK, ENTRY, ...args]);
}

/** Since it started. */
export function peakMegabytes({ pid }: Dashboard): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

/** The longest that the server takes over a request which needs no work, while `act` runs. */
export async function stallDuring(dashboard: Dashboard, act: () => Promise<unknown>): Promise<number> {
  let [isDone, longest] = [false, 0];
  const acting = act().finally(() => (isDone = true));
  acting.catch(() => undefined);
  for (; !isDone; await delay(5))
    longest = Math.max(longest, await timed(async () => (await dashboard.fetch("/healthz")).text()));
  await acting;
  return longest;
}

/** Reads an answer to its end, and keeps only its start. A failure must not count as fast. */
export async function drain(dashboard: Dashboard, path: string, body?: object): Promise<string> {
  const response = await dashboard.fetch(path, { body });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  let start = "";
  for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>)
    if (start.length < 2 ** 20) start += Buffer.from(chunk).toString();
  return start;
}
