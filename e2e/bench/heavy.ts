import { statSync } from "node:fs";
import { join } from "node:path";
import { type ControlPlane, startControlPlane } from "@/e2e/sandbox";
import { startDashboard } from "@/e2e/support/dashboard";
import { forEach, HOME, namesOf, prepareCluster } from "./charts";
import { type Cost, costOf, costOfRefloat, drain, peakMegabytes, stallDuring } from "./cost";
import { addCrds, addHeavyChart } from "./heavy-release";
import { type Row, targetTable } from "./table";

/** Measures Refloat beside Helm on charts of real weight. */

export interface HeavySize {
  charts: number;
  revisions: number;
}

type Stalls = Record<"overview" | "history" | "button", number>;
type HeavyFigures = Record<"helm" | "check" | "snapshot" | "opened", Cost> & {
  archiveBytes: number;
  stalls: Partial<Stalls>;
  serverMegabytes: number;
};

/** Above this, saving a second snapshot by the button would only take time. */
const MOST_FOR_THE_BUTTON = 30;

async function check(charts: number, ...args: string[]): Promise<Cost> {
  const cost = await costOfRefloat("check", "--json", ...args);
  const { subjects = [] } = JSON.parse(cost.stdout || "{}") as { subjects?: { state: string; unchecked: string[] }[] };
  const healthy = subjects.filter(({ state, unchecked }) => state === "healthy" && unchecked.length === 0).length;
  if (healthy !== charts) throw new Error(`Expected ${charts} healthy, and got ${healthy}. ${cost.stderr}`);
  return cost;
}

async function succeeding(running: Promise<Cost>): Promise<Cost> {
  const cost = await running;
  if (cost.code !== 0) throw new Error(cost.stderr);
  return cost;
}

export async function measureServer(
  kubeconfig: string,
  { charts, revisions }: HeavySize,
): Promise<Pick<HeavyFigures, "stalls" | "serverMegabytes">> {
  const dashboard = await startDashboard(["--kubeconfig", kubeconfig]);
  const chart = `/api/subjects/HelmChart/${HOME}/${namesOf(1)[0]}`;
  const stallOf = (...paths: string[]): Promise<number> =>
    stallDuring(dashboard, async () => {
      for (const path of paths) await drain(dashboard, path);
    });
  try {
    // The first request loads Next's own code.
    await drain(dashboard, "/healthz");
    const stalls = {
      // This answer waits for every release.
      overview: await stallOf("/api/subjects?reinstallRisk"),
      history: await stallOf(`${chart}/history`, `${chart}/comparison?from=1&to=${revisions}`, `${chart}/drift`),
      button: charts <= MOST_FOR_THE_BUTTON ? await stallOf("/api/snapshot") : undefined,
    };
    return { stalls, serverMegabytes: peakMegabytes(dashboard) };
  } finally {
    await dashboard.stop();
  }
}

async function measureOn({ kubeconfig, dir, programs }: ControlPlane, size: HeavySize): Promise<HeavyFigures> {
  const archive = join(dir, "snapshot.tar.gz");
  return {
    helm: await succeeding(costOf([programs.helm, "list", "-A"], { KUBECONFIG: kubeconfig, HOME: join(dir, "home") })),
    check: await check(size.charts, "--kubeconfig", kubeconfig),
    snapshot: await succeeding(costOfRefloat("snapshot", archive, "--kubeconfig", kubeconfig)),
    archiveBytes: statSync(archive).size,
    opened: await check(size.charts, "--snapshot", archive),
    ...(await measureServer(kubeconfig, size)),
  };
}

export async function benchHeavy(size: HeavySize): Promise<string> {
  const plane = await startControlPlane({ controllers: false });
  const kubelet = await prepareCluster(plane);
  try {
    await addCrds(plane.api);
    await forEach(namesOf(size.charts).entries(), ([i, name]) => addHeavyChart(plane.api, name, i, size.revisions));
    const { helm, check, snapshot, opened, archiveBytes, stalls, serverMegabytes } = await measureOn(plane, size);
    const rows: Row[] = [
      ["`helm list -A`, s", helm.seconds],
      ["… its CPU time, s", helm.cpuSeconds],
      ["`refloat check`, s", check.seconds],
      ["… ÷ Helm's time", check.seconds / helm.seconds, 0.5],
      ["… CPU time ÷ Helm's", check.cpuSeconds / helm.cpuSeconds],
      ["`refloat snapshot`, s", snapshot.seconds],
      ["… CPU time ÷ Helm's", snapshot.cpuSeconds / helm.cpuSeconds, 2],
      ["… peak memory, MB", snapshot.megabytes, 400],
      ["… its archive, MB", archiveBytes / 2 ** 20],
      ["… peak memory of `check` on it, MB", opened.megabytes, 1024],
      ["Longest stall in the first overview, ms", stalls.overview, 100],
      ["… in History, its diff and Drift, ms", stalls.history, 100],
      ["… in a snapshot by the button, ms", stalls.button, 100],
      ["Server's peak memory, MB", serverMegabytes],
    ];
    return targetTable(`${size.charts} heavy charts of ${size.revisions} revisions`, rows);
  } finally {
    await kubelet.close();
    await plane.stop();
  }
}
