// npm run bench [-- SIZE... | rehearsal]: fills a real API server with charts, and measures Refloat beside its peers.
import { loadavg } from "node:os";
import { type ControlPlane, paths, startControlPlane } from "@/e2e/sandbox";
import { launchOptions } from "@/e2e/support/chromium";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { chromium } from "@playwright/test";
import { longestTask, timeToScreen, visit } from "./browser";
import { addChart, forEach, prepareCluster, setPod, setValues } from "./charts";
import { countRequests, type Expected, timeCheck, timePeers } from "./commands";
import { writeFleet } from "./fleet-kubeconfig";
import { measureRehearsal } from "./rehearsal";
import { type Figures, type Fleet, REFERENCE, rehearsalReport, report } from "./report";
import { churn, measureFleetPage, measureTabs, readSubjects, residentMegabytes, timeSubjects } from "./server";
import { followEvents } from "./stream";
import { percentile } from "./timing";

const FLEET = { contexts: 50, charts: 20 };
const UNRELATED = 10_000;
const CHURN_SECONDS = 20;

const namesOf = (size: number): string[] =>
  Array.from({ length: size }, (_, index) => `chart-${String(index).padStart(5, "0")}`);
const isStuck = (name: string): boolean => name.endsWith("0");
const expectedOf = (size: number): Expected => ({ stuck: size / 10, healthy: size - size / 10 });

async function withDashboard<Result>(
  plane: ControlPlane,
  act: (dashboard: Dashboard) => Promise<Result>,
): Promise<Result> {
  const dashboard = await startDashboard(["--kubeconfig", plane.kubeconfig]);
  return act(dashboard).finally(dashboard.stop);
}

async function measureFleet(plane: ControlPlane): Promise<Fleet> {
  const contexts = Array.from({ length: FLEET.contexts }, (_, index) => [`site-${index}`, {}]);
  const kubeconfig = writeFleet(plane, Object.fromEntries(contexts));
  const fleetCheck = await timeCheck(kubeconfig, expectedOf(FLEET.charts * FLEET.contexts), "--all-contexts");
  return { ...FLEET, fleetCheck, ...(await measureFleetPage(kubeconfig, FLEET.charts / 10)) };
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

async function measure(plane: ControlPlane, size: number): Promise<Figures> {
  return {
    ...(await timePeers(plane, size > REFERENCE ? 1 : 3)),
    check: await timeCheck(plane.kubeconfig, expectedOf(size)),
    requests: (await countRequests(plane, expectedOf(size)))[0],
    ...(await withDashboard(plane, async (dashboard) => ({
      rowBytes: (await readSubjects(dashboard)) / size,
      subjects: await timeSubjects(dashboard),
      memory: residentMegabytes(dashboard),
      ...(await measurePages(plane, dashboard, size)),
    }))),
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

async function measureWithValues(plane: ControlPlane, size: number): Promise<Figures> {
  await forEach(namesOf(size), (name) => setValues(plane.api, name, true));
  const valuesCheck = await timeCheck(plane.kubeconfig, expectedOf(size));
  const [, valuesAtOnce] = await countRequests(plane, expectedOf(size));
  const valuesMemory = await withDashboard(plane, async (dashboard) => {
    // This answer waits for every release.
    await dashboard.fetch("/api/subjects?reinstallRisk");
    return residentMegabytes(dashboard);
  });
  await forEach(namesOf(size), (name) => setValues(plane.api, name, false));
  return { valuesCheck, valuesAtOnce, valuesMemory };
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

async function benchRehearsal(): Promise<void> {
  const plane = await startControlPlane({ controllers: false });
  try {
    console.log(`${rehearsalReport([await measureRehearsal(plane, 3), await measureRehearsal(plane, 4)])}\n`);
  } finally {
    await plane.stop();
  }
}

const isRehearsalOnly = process.argv[2] === "rehearsal";
const asked = process.argv.slice(isRehearsalOnly ? 3 : 2).map(Number);
if (asked.some((size) => !(size >= 100 && size % 10 === 0))) throw new Error("Each size must be 100 or more, in tens.");
const sizes = asked.length > 0 ? asked.sort((a, b) => a - b) : [100, REFERENCE];
const [loadAtStart = 0] = loadavg();
await benchRehearsal();
if (isRehearsalOnly) process.exit(0);
const plane = await startControlPlane({ controllers: false });
const kubelet = await prepareCluster(plane);
try {
  let filled = 0;
  const fill = async (size: number): Promise<void> => {
    console.error(`Filling the cluster to ${size} charts, and measuring.`);
    await forEach(namesOf(size).slice(filled), (name) =>
      addChart(plane.api, name, isStuck(name) ? "unpullable" : "healthy"),
    );
    filled = size;
  };
  await fill(FLEET.charts);
  const fleet = await measureFleet(plane);
  const results = new Map<number, Figures>();
  for (const size of sizes) {
    await fill(size);
    const figures = await measure(plane, size);
    results.set(size, figures);
    if (size > REFERENCE) continue;
    Object.assign(figures, await measureWithLogs(plane, size), await measureWithValues(plane, size));
    if (size === REFERENCE) Object.assign(figures, await measureTabs(plane, 20), await measureCrowded(plane, size));
  }
  console.log(report(results, fleet, loadAtStart));
} finally {
  await kubelet.close();
  await plane.stop();
}
