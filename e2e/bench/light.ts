import { type ControlPlane, paths, startControlPlane } from "@/e2e/sandbox";
import { launchOptions } from "@/e2e/support/chromium";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { MINUTE } from "@/lib/kube/time";
import { chromium } from "@playwright/test";
import { setTimeout as delay } from "node:timers/promises";
import { longestTask, timeToScreen, visit } from "./browser";
import { addChart, forEach, HOME, namesOf, prepareCluster, setPod, VALUES_CONTENT } from "./charts";
import { countRequests, type Expected, timeCheck, timePeers } from "./commands";
import { drain } from "./cost";
import { writeFleet } from "./fleet-kubeconfig";
import { type Figures, REFERENCE, report } from "./report";
import { churn, measureFleetPage, measureTabs, readSubjects, residentMegabytes, timeSubjects } from "./server";
import { followEvents } from "./stream";
import { targetTable } from "./table";
import { percentile } from "./timing";

/** Measures Refloat on many small charts. */

/** `all` adds the browser, churn, logs, tabs and a crowded cluster. */
type Scope = "commands" | "all";

const FLEET = { contexts: 50, charts: 20 };
const UNRELATED = 10_000;
const CHURN_SECONDS = 20;

const isStuck = (name: string): boolean => name.endsWith("0");
const expectedOf = (size: number): Expected => ({ stuck: size / 10, healthy: size - size / 10 });

async function withDashboard<Result>(
  plane: ControlPlane,
  act: (dashboard: Dashboard) => Promise<Result>,
): Promise<Result> {
  const dashboard = await startDashboard(["--kubeconfig", plane.kubeconfig]);
  return act(dashboard).finally(dashboard.stop);
}

async function measurePages({ api }: ControlPlane, dashboard: Dashboard, size: number): Promise<Figures> {
  const browser = await chromium.launch(launchOptions());
  try {
    const times: number[] = [];
    for (let run = 0; run < 5; run++) {
      const { page, usable } = await visit(browser, dashboard);
      times.push(usable);
      await page.close();
    }
    const { page, scriptKilobytes } = await visit(browser, dashboard);
    const figures = { usable: percentile(times, 0.5), scriptKilobytes, longestTask: await longestTask(page) };
    if (size < REFERENCE) return figures;

    const healthy = namesOf(size).filter((name) => !isStuck(name));
    const [, toScreen] = await Promise.all([
      churn(api, healthy, CHURN_SECONDS),
      timeToScreen(page, api, CHURN_SECONDS),
    ]);
    const earlyMemory = residentMegabytes(dashboard);
    // Every release's objects are looked for on the minute, whatever has changed.
    await delay(MINUTE - ((Date.now() - MINUTE / 3) % MINUTE));
    const judged = new Set<string>();
    const closeStream = await followEvents(dashboard, ({ touched }) => touched.forEach((key) => judged.add(key)));
    const changed = await churn(api, healthy, CHURN_SECONDS);
    closeStream();
    const bystanders = [...judged].filter((key) => !changed.has(key.split("/")[2] ?? "")).length;
    return { ...figures, toScreen, bystanders, earlyMemory, lateMemory: residentMegabytes(dashboard) };
  } finally {
    await browser.close();
  }
}

async function measure(plane: ControlPlane, size: number, scope: Scope): Promise<Figures> {
  return {
    ...(await timePeers(plane, size > REFERENCE ? 1 : 3)),
    check: await timeCheck(plane.kubeconfig, expectedOf(size)),
    requests: (await countRequests(plane, expectedOf(size)))[0],
    ...(await withDashboard(plane, async (dashboard) => {
      // This answer waits for every release.
      await drain(dashboard, "/api/subjects?reinstallRisk");
      return {
        rowBytes: (await readSubjects(dashboard)) / size,
        subjects: await timeSubjects(dashboard),
        memory: residentMegabytes(dashboard),
        ...(scope === "all" && (await measurePages(plane, dashboard, size))),
      };
    })),
  };
}

async function measureWithLogs(plane: ControlPlane, size: number): Promise<Figures> {
  const [stuck, expected] = [namesOf(size).filter(isStuck), { ...expectedOf(size), code: "version-not-found" }];
  await forEach(stuck, (name) => setPod(plane.api, name, "crashing"));
  const logsCheck = await timeCheck(plane.kubeconfig, expected);
  const [, logsAtOnce] = await countRequests(plane, expected);
  await forEach(stuck, (name) => setPod(plane.api, name, "unpullable"));
  return { logsCheck, logsAtOnce };
}

async function measureCrowded(plane: ControlPlane, size: number): Promise<Figures> {
  // Taken again, since a shared machine's speed drifts over minutes.
  const uncrowdedCheck = await timeCheck(plane.kubeconfig, expectedOf(size));
  const spec = { containers: [{ name: "app", image: "registry.example.test/app:1" }] };
  await forEach(Array(UNRELATED / 2).keys(), async (index) => {
    const metadata = { name: `other-${index}` };
    await plane.api.create(paths.pods("default"), { metadata, spec });
    await plane.api.create(paths.secrets("default"), { metadata, data: { key: btoa("x".repeat(1000)) } });
  });
  const crowdedCheck = await timeCheck(plane.kubeconfig, expectedOf(size));
  return { uncrowdedCheck, crowdedCheck, crowdedRequests: (await countRequests(plane, expectedOf(size)))[0] };
}

/** `fill` adds charts until the cluster has that many. */
async function withCluster(
  act: (plane: ControlPlane, fill: (size: number) => Promise<void>) => Promise<string>,
): Promise<string> {
  const plane = await startControlPlane({ controllers: false });
  const kubelet = await prepareCluster(plane);
  let filled = 0;
  try {
    return await act(plane, async (size) => {
      await forEach(namesOf(size).slice(filled), (name) =>
        addChart(plane.api, name, isStuck(name) ? "unpullable" : "healthy", HOME, VALUES_CONTENT),
      );
      filled = size;
    });
  } finally {
    await kubelet.close();
    await plane.stop();
  }
}

export function benchFleet(): Promise<string> {
  return withCluster(async (plane, fill) => {
    await fill(FLEET.charts);
    const contexts = Array.from({ length: FLEET.contexts }, (_, index) => [`site-${index}`, {}]);
    const kubeconfig = writeFleet(plane, Object.fromEntries(contexts));
    const check = await timeCheck(kubeconfig, expectedOf(FLEET.charts * FLEET.contexts), "--all-contexts");
    const { fleetPage, fleetMemory } = await measureFleetPage(kubeconfig, FLEET.charts / 10);
    return targetTable(`${FLEET.contexts} contexts of ${FLEET.charts} charts`, [
      ["`refloat check --all-contexts`, ms", check],
      ["`GET /api/fleet` complete, from cold, ms", fleetPage],
      ["Server memory, MB", fleetMemory],
    ]);
  });
}

export function benchLight(sizes: number[], scope: Scope): Promise<string> {
  return withCluster(async (plane, fill) => {
    const results = new Map<number, Figures>();
    for (const size of sizes) {
      await fill(size);
      const figures = await measure(plane, size, scope);
      results.set(size, figures);
      if (scope !== "all") continue;
      Object.assign(figures, await measureWithLogs(plane, size));
      if (size === REFERENCE) Object.assign(figures, await measureTabs(plane, 20), await measureCrowded(plane, size));
    }
    return report(results);
  });
}
