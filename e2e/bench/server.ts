import { execFileSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { startFaultProxy } from "@/e2e/faults/proxy";
import { type Api, type ControlPlane, waitFor } from "@/e2e/sandbox";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import type { FleetView } from "@/lib/server/views/fleet";
import { forEach, setReady } from "./charts";
import { followEvents } from "./stream";
import { medianTime, timed } from "./timing";

const CHANGES_A_SECOND = 50;

export function residentMegabytes({ pid }: Dashboard): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;
}

export async function readSubjects(dashboard: Dashboard): Promise<number> {
  const response = await dashboard.fetch("/api/subjects");
  if (!response.ok) throw new Error(await response.text());
  return (await response.arrayBuffer()).byteLength;
}

export async function timeSubjects(dashboard: Dashboard): Promise<number> {
  // The first round warms the compiler up.
  await medianTime(100, () => readSubjects(dashboard));
  return medianTime(100, () => readSubjects(dashboard));
}

/** Takes Deployments down and up again in turn. Resolves to the charts that it touched. */
export async function churn(api: Api, charts: string[], seconds: number): Promise<Set<string>> {
  const pool = charts.slice(0, 75);
  const writes: Promise<unknown>[] = [];
  const startedAt = performance.now();
  for (let change = 0; change < seconds * CHANGES_A_SECOND; change++) {
    await delay(Math.max(0, startedAt + (change * 1000) / CHANGES_A_SECOND - performance.now()));
    writes.push(setReady(api, pool[change % pool.length] ?? "", Math.floor(change / pool.length) % 2 === 1));
  }
  await Promise.all(writes);
  await forEach(pool, (chart) => setReady(api, chart, true));
  return new Set(pool);
}

export type Tabs = Record<"oneTab" | "manyTabs" | "tabRequests", number>;

export async function measureTabs(plane: ControlPlane, tabs: number): Promise<Tabs> {
  const proxy = await startFaultProxy(plane);
  const dashboard = await startDashboard(["--kubeconfig", proxy.kubeconfig]);
  const openTab = async (): Promise<unknown> => (
    await readSubjects(dashboard),
    followEvents(dashboard, () => undefined)
  );
  // The heartbeat goes by the clock.
  const requests = (): number => proxy.seen.filter(({ url }) => url.pathname !== "/version").length;
  try {
    await openTab();
    await timeSubjects(dashboard);
    const [oneTab, before] = [await timeSubjects(dashboard), requests()];
    await Promise.all(Array.from({ length: tabs - 1 }, openTab));
    return { oneTab, manyTabs: await timeSubjects(dashboard), tabRequests: requests() - before };
  } finally {
    await dashboard.stop();
    await proxy.close();
  }
}

export async function measureFleetPage(
  kubeconfig: string,
  stuck: number,
): Promise<Record<"fleetPage" | "fleetMemory", number>> {
  const dashboard = await startDashboard(["--kubeconfig", kubeconfig]);
  const isComplete = async (): Promise<boolean> => {
    const { clusters } = (await (await dashboard.fetch("/api/fleet")).json()) as FleetView;
    return clusters.every(({ phase, counts }) => phase === "live" && counts.stuck === stuck);
  };
  try {
    const fleetPage = await timed(() => waitFor("every cluster", isComplete, 120_000));
    return { fleetPage, fleetMemory: residentMegabytes(dashboard) };
  } finally {
    await dashboard.stop();
  }
}
