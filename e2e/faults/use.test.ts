import { addChart, completeJob, forEach, HOME, namesOf, setPod, setReady, TARGET } from "@/e2e/bench/charts";
import { writeFleet } from "@/e2e/bench/fleet-kubeconfig";
import { followEvents } from "@/e2e/bench/stream";
import { releaseRecord, SHARED_CONFIG_MAPS } from "@/e2e/bench/release";
import { type HelmChartConfig, paths, type PolicyRule, waitFor } from "@/e2e/sandbox";
import { ignoreStatus } from "@/e2e/sandbox/api";
import { runRefloat } from "@/e2e/support/cli";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import { NO_HELM } from "@/e2e/support/environment";
import type { Applied } from "@/lib/change/apply";
import { applyChange, previewChange } from "@/lib/change/change";
import { editableOf } from "@/lib/change/editable";
import type { Intent } from "@/lib/change/intent";
import { KubeClient } from "@/lib/cluster/client";
import { WATCHED } from "@/lib/cluster/watched";
import { toRevisions } from "@/lib/helm/revisions";
import type { Inspector } from "@/lib/inspect/inspector";
import type { Report } from "@/lib/inspect/report";
import type { KubeObject } from "@/lib/kube/types";
import { OverviewCache, type Delta, type Overview } from "@/lib/server/overview-cache";
import { streamResponse } from "@/lib/server/respond";
import { closeIdleSessions, SESSION_LIMITS, sessionFor } from "@/lib/server/sessions";
import { publishSettings } from "@/lib/server/settings";
import type { FleetView } from "@/lib/server/views/fleet";
import { toYaml } from "@/lib/yaml/write";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { Exchange, FaultProxy } from "./proxy";
import { PATIENCE, Rig, verdictOn } from "./rig";

const rig = new Rig();
const READ = ["get", "list", "watch"];
const EVERYTHING: PolicyRule[] = [{ apiGroups: ["*"], resources: ["*"], verbs: READ }];

interface Checked {
  code: number;
  hidden: string[];
  states: Record<string, string>;
  subjects: Report[];
}

async function check(kubeconfig: string, ...args: string[]): Promise<Checked> {
  const { code, stdout } = await runRefloat(["check", "--json", "--kubeconfig", kubeconfig, ...args]);
  const { subjects, hidden } = JSON.parse(stdout) as Checked;
  return { code, hidden, subjects, states: Object.fromEntries(subjects.map(({ name, state }) => [name, state])) };
}

async function serve(kubeconfig: string): Promise<Dashboard> {
  const dashboard = await startDashboard(["--kubeconfig", kubeconfig]);
  onTestFinished(() => dashboard.stop());
  return dashboard;
}

async function namespaceWithChart(namespace: string, condition?: "unpullable"): Promise<void> {
  await rig.plane.api.create(paths.namespaces, { metadata: { name: namespace } });
  await addChart(rig.plane.api, "own", condition, namespace);
}

describe("limited users", () => {
  const allBut = (resource: string): PolicyRule[] => [
    { apiGroups: ["apps", "batch", "helm.cattle.io", "k3s.cattle.io"], resources: ["*"], verbs: READ },
    {
      apiGroups: [""],
      resources: ["pods", "pods/log", "events", "secrets", "configmaps", "nodes"].filter((one) => one !== resource),
      verbs: READ,
    },
  ];

  it("gives one without Secrets the causes, and calls nothing healthy that it cannot prove", async () => {
    const { kubeconfig } = await rig.plane.createUser("no-secrets", [{ rules: allBut("secrets") }]);
    const { states, hidden, subjects } = await check(kubeconfig);
    expect(states).toEqual({ sound: "unknown", crashing: "stuck", unpullable: "stuck" });
    expect(subjects.find(({ name }) => name === "crashing")?.findings[0]?.code).toBe("version-not-found");
    expect(hidden).toEqual([expect.stringMatching(/may not read Secrets/)]);
  });

  it("gives one without Nodes every verdict", async () => {
    const { kubeconfig } = await rig.plane.createUser("no-nodes", [{ rules: allBut("nodes") }]);
    const { states, hidden } = await check(kubeconfig);
    expect(states).toEqual({ sound: "healthy", crashing: "stuck", unpullable: "stuck" });
    expect(hidden).toEqual([expect.stringMatching(/may not read Nodes/)]);
  });

  it("gives one with a single namespace that namespace, kept current", async () => {
    await namespaceWithChart("team");
    const { token, kubeconfig } = await rig.plane.createUser("team", [{ namespace: "team", rules: EVERYTHING }]);
    const { code, states, hidden } = await check(kubeconfig, "-n", "team");
    expect([code, states]).toEqual([0, { own: "healthy" }]);
    expect(hidden).toContainEqual(expect.stringMatching(/may not read HelmCharts outside team/));
    const lost = await runRefloat(["check", "--kubeconfig", kubeconfig]);
    expect([lost.code, lost.stderr]).toEqual([2, expect.stringContaining("--namespace")]);

    const inspector = await rig.watch(rig.plane.writeKubeconfig({ token, namespace: "team" }));
    await setReady(rig.plane.api, "own", false, "team");
    await expect.poll(() => verdictOn(inspector, "own", "team")?.state, PATIENCE).toBe("working");
    await setReady(rig.plane.api, "own", true, "team");
  });

  it("polls for one who may list but not watch", async () => {
    const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] }];
    const inspector = await rig.watch((await rig.plane.createUser("no-watch", [{ rules }])).kubeconfig);
    await addChart(rig.plane.api, "polled");
    await rig.expectFresh(inspector);
  });

  it("forgets what a lost right showed", async () => {
    const { kubeconfig } = await rig.plane.createUser("demoted", [{ rules: EVERYTHING }]);
    const inspector = await rig.watch(kubeconfig, { watchSeconds: 1 });
    await rig.plane.api.delete(`${paths.rbac}/clusterrolebindings/sandbox-demoted-0`);
    await expect.poll(() => inspector.all(), PATIENCE).toEqual([]);
    await expect.poll(() => inspector.source.status().failure?.code, PATIENCE).toBe("forbidden");
  });
});

describe("check --wait", () => {
  it("exits 0 once the last chart comes right", async () => {
    await namespaceWithChart("fixing", "unpullable");
    const proxy = await rig.proxy();
    const waiting = check(proxy.kubeconfig, "-n", "fixing", "--wait", "1m");
    await waitFor("the watches", () => proxy.watches().length === WATCHED.length);
    await setPod(rig.plane.api, "own", "healthy", "fixing");
    await completeJob(rig.plane.api, "own", "fixing");
    expect(await waiting).toMatchObject({ code: 0, states: { own: "healthy" } });
  });

  it("exits 1 if the time runs out on a stuck chart, and 2 on a working one", async () => {
    await namespaceWithChart("rolling");
    await setReady(rig.plane.api, "own", false, "rolling");
    const wait = (namespace: string): Promise<Checked> => check(rig.plane.kubeconfig, "-n", namespace, "--wait", "1s");
    expect(
      await Promise.all([wait(HOME), wait("rolling"), check(rig.plane.kubeconfig, "-n", "rolling")]),
    ).toMatchObject([{ code: 1 }, { code: 2, states: { own: "working" } }, { code: 0, states: { own: "working" } }]);
  });

  it("exits 2, with nothing on stdout, if the cluster never answers", async () => {
    const proxy = await rig.proxy();
    await proxy.close();
    const result = await runRefloat(["check", "--json", "--wait", "1s", "--kubeconfig", proxy.kubeconfig]);
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("nothing listens there") });
  });
});

describe("a write whose reply is lost", () => {
  const isWrite = ({ method, url }: Exchange): boolean =>
    method !== "GET" && url.pathname.includes("/namespaces/") && !url.searchParams.has("dryRun");
  const config = (name: string, values: string): string =>
    `apiVersion: helm.cattle.io/v1\nkind: HelmChartConfig\nmetadata:\n  name: ${name}\n  namespace: ${HOME}\nspec:\n  valuesContent: "${values}"\n`;
  const stored = (name: string): Promise<HelmChartConfig | undefined> =>
    rig.plane.api.get(paths.helmChartConfigs(HOME, name));

  async function raiseReplicas(name: string): Promise<Intent> {
    const base = toYaml(editableOf((await stored(name)) as KubeObject));
    return { type: "edit", base, text: base.replace("replicaCount: 2", "replicaCount: 3") };
  }

  /** Previews now, and gives the way to apply. */
  async function prepare(proxy: FaultProxy, intent: Intent): Promise<() => Promise<Applied>> {
    const inspector = await rig.watch();
    const client = new KubeClient({ kubeconfigs: [proxy.kubeconfig], context: "sandbox" });
    const context = {
      client,
      cluster: "sandbox",
      inspector: async () => inspector,
      secret: "secret",
      audit: () => {},
      rehearsal: NO_HELM,
    };
    const { fingerprint } = await previewChange(context, { intent });
    return () => applyChange(context, { intent, fingerprint });
  }

  const loseReply = async (exchange: Exchange): Promise<true> => {
    (await exchange.forward()).resume();
    exchange.response.destroy();
    return true;
  };

  it("creates once and patches once, and does nothing when asked again", async () => {
    const proxy = await rig.proxy();
    proxy.fault = (exchange) => isWrite(exchange) && loseReply(exchange);
    expect(
      (await (await prepare(proxy, { type: "edit", text: config("sound", "replicaCount: 2") }))()).done,
    ).toHaveLength(1);
    const apply = await prepare(proxy, await raiseReplicas("sound"));
    expect((await apply()).done).toHaveLength(1);
    expect((await apply()).done).toEqual([]);
    expect(proxy.seen.filter(isWrite).map(({ method }) => method)).toEqual(["POST", "PATCH"]);
    expect(await stored("sound")).toMatchObject({
      metadata: { generation: 2 },
      spec: { valuesContent: "replicaCount: 3" },
    });
  });

  it("sends again a write that never arrived, in a form that its late twin cannot repeat", async () => {
    const proxy = await rig.proxy();
    await rig.plane.kubectl(["create", "-f", "-"], config("crashing", "replicaCount: 2"));
    proxy.fault = (exchange) => exchange === proxy.seen.find(isWrite) && Boolean(exchange.response.destroy());
    await (
      await prepare(proxy, await raiseReplicas("crashing"))
    )();
    expect((await proxy.seen.find(isWrite)?.forward())?.statusCode).toBe(409);
    expect((await stored("crashing"))?.metadata.generation).toBe(2);
  });

  it("says that it cannot tell, if the server is gone as well", async () => {
    const proxy = await rig.proxy();
    const apply = await prepare(proxy, { type: "edit", text: config("unpullable", "replicaCount: 2") });
    proxy.fault = (exchange) =>
      isWrite(exchange) ? loseReply(exchange) : proxy.seen.some(isWrite) && exchange.refuse(503);
    await expect(apply()).rejects.toThrow(/may or may not have changed/);
    expect(proxy.seen.filter(isWrite)).toHaveLength(1);
  });
});

describe("the dashboard", () => {
  it("serves twenty streams from one set of watches, and tells them of changes and outages", async () => {
    const proxy = await rig.proxy();
    proxy.startMinute();
    const dashboard = await serve(proxy.kubeconfig);
    const overview = async (): Promise<Overview> =>
      (await dashboard.fetch("/api/subjects")).json() as Promise<Overview>;
    await overview();
    const tabs = Array.from({ length: 20 }, (): Delta[] => []);
    for (const tab of tabs) onTestFinished(await followEvents(dashboard, (delta) => tab.push(delta)));
    const allSee = (what: string, test: (delta: Delta) => boolean): Promise<unknown> =>
      waitFor(what, () => tabs.every((tab) => tab.some(test)));
    await addChart(rig.plane.api, "streamed");
    await allSee("the new row", ({ rows }) => rows.some(({ state }) => state === "healthy"));
    expect(new Set(tabs.flat().flatMap(({ touched }) => touched))).toEqual(new Set(["HelmChart/kube-system/streamed"]));
    expect(proxy.seen.filter(({ isWatch }) => isWatch)).toHaveLength(WATCHED.length);

    proxy.fault = ({ refuse }) => refuse(503);
    proxy.cut();
    await allSee("the outage", ({ status }) => status.phase === "stale" && status.asOf !== undefined);
    expect((await overview()).subjects).toContainEqual(expect.objectContaining({ name: "streamed", state: "healthy" }));
    expect(await (await dashboard.fetch("/metrics")).text()).toMatch(/^refloat_up 0$/m);
    proxy.fault = undefined;
    await expect.poll(async () => (await overview()).status.phase, PATIENCE).toBe("live");
  });

  it("holds nothing for a browser that has stopped reading, and tells it to start afresh", async () => {
    const inspector = await rig.watch();
    const overview = new OverviewCache(inspector);
    onTestFinished(() => overview.close());
    const response = streamResponse(new Request("http://localhost/"), "text/event-stream", (signal) =>
      overview.events(signal),
    );
    const key = "HelmChart/kube-system/sound";
    for (let round = 0; round < 70; round++) {
      const before = inspector.get(key);
      await rig.plane.api.patch(paths.deployments(TARGET, "sound"), { metadata: { labels: { round: `${round}` } } });
      await inspector.until(() => inspector.get(key) !== before);
    }
    const { version } = JSON.parse(await overview.overviewJson()) as Overview;
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    while (!text.includes(`"to":"${version}"`)) text += (await reader?.read())?.value;
    await reader?.cancel();
    expect(text.match(/^data: /gm)?.length).toBeLessThanOrEqual(2);
    expect(text).not.toContain('"from"');
    await expect.poll(() => overview.isWatched(), PATIENCE).toBe(false);
  });
});

describe("a fleet", () => {
  it("checks every context, and names the dead one and the shared causes", async () => {
    const dead = await rig.proxy();
    await dead.close();
    const kubeconfig = writeFleet(rig.plane, { north: {}, dead: { server: dead.server }, south: {} });
    const args = ["check", "--all-contexts", "--kubeconfig", kubeconfig];
    const [json, text, calm] = await Promise.all([
      runRefloat([...args, "--json"]),
      runRefloat(args),
      runRefloat([...args, "-n", TARGET]),
    ]);
    expect([json.code, text.code, calm.code]).toEqual([1, 1, 2]);
    expect(JSON.parse(json.stdout)).toMatchObject({
      contexts: [
        { counts: { stuck: 2 } },
        { context: "dead", failure: { code: "unreachable" } },
        { counts: { stuck: 2 } },
      ],
      shared: expect.arrayContaining([
        expect.objectContaining({ code: "version-not-found", contexts: ["north", "south"] }),
      ]),
    });
    expect(text.stdout).toMatch(/dead .*cannot be reached[^]*Shared causes/);
  });

  it("shows the living while a silent cluster is still waited for", async () => {
    const silent = await rig.proxy();
    silent.fault = ({ url }) => url.pathname !== "/version";
    const dashboard = await serve(writeFleet(rig.plane, { silent: { server: silent.server }, north: {} }));
    await expect
      .poll(async () => ((await (await dashboard.fetch("/api/fleet")).json()) as FleetView).clusters, PATIENCE)
      .toMatchObject([{ phase: "connecting" }, { phase: "live", counts: { stuck: 2 } }]);
    expect((await dashboard.fetch("/api/subjects?context=north")).status).toBe(200);
  });

  it("releases the watches of a cluster that nobody looks at", async () => {
    const proxies = { home: await rig.proxy(), watched: await rig.proxy(), idle: await rig.proxy() };
    const entries = Object.entries(proxies).map(([name, { server }]) => [name, { server }]);
    const kubeconfigs = [writeFleet(rig.plane, Object.fromEntries(entries))];
    publishSettings({
      source: { type: "kubeconfig", kubeconfigs },
      readOnly: true,
      token: "",
      port: 0,
      allowedHosts: [],
    });
    for (const context of Object.keys(proxies)) {
      const { inspector } = sessionFor("", context);
      onTestFinished(() => inspector.close());
    }
    await sessionFor("", "watched").overview.events(new AbortController().signal).next();
    const counts = (): number[] => Object.values(proxies).map((proxy) => proxy.watches().length);
    await expect.poll(counts, PATIENCE).toEqual([WATCHED.length, WATCHED.length, WATCHED.length]);
    closeIdleSessions(Date.now() + SESSION_LIMITS.idle + 1);
    await expect.poll(counts, PATIENCE).toEqual([WATCHED.length, WATCHED.length, 0]);
  });
});

describe("a verdict", () => {
  const { helmCharts, jobs, configMaps } = paths;
  const outcomeOf = (inspector: Inspector, name: string): string | undefined => {
    const verdict = verdictOn(inspector, name, "verdicts");
    return verdict?.findings[0]?.code ?? verdict?.state;
  };
  const add = async (name: string): Promise<void> => {
    const { api } = rig.plane;
    await api.create(paths.namespaces, { metadata: { name: "verdicts" } }).catch(ignoreStatus(409));
    await addChart(api, name, "healthy", "verdicts");
    onTestFinished(() => api.delete(helmCharts("verdicts", name)).catch(ignoreStatus(404)));
  };

  it("goes by the cluster's clock when this machine's is ten minutes fast", async () => {
    await add("rerun");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 600_000, shouldAdvanceTime: true, advanceTimeDelta: 5 });
    onTestFinished(() => void vi.useRealTimers());
    const inspector = await rig.watch();
    expect(Date.now() - inspector.source.now()).toBeGreaterThan(500_000);
    await rig.plane.api.delete(jobs("verdicts", "helm-install-rerun"));
    await expect.poll(() => outcomeOf(inspector, "rerun"), PATIENCE).not.toBe("healthy");
    expect(outcomeOf(inspector, "rerun")).toBe("working");
  });

  it("tells of a deleted object, and reads by name only that one", async () => {
    await add("hollow");
    const name = SHARED_CONFIG_MAPS[0]?.metadata.name;
    await rig.plane.api.delete(configMaps("verdicts", name));
    const proxy = await rig.proxy();
    proxy.startMinute();
    expect(outcomeOf(await rig.watch(proxy.kubeconfig), "hollow")).toBe("object-missing");
    const byName = proxy.seen.map(({ url }) => url.pathname).filter((path) => path.includes("/configmaps/"));
    expect(byName).toEqual([configMaps("verdicts", name)]);
  });
});

it("reads many releases in lists, and by name what those lack", async () => {
  const { api } = rig.plane;
  const names = namesOf(60);
  await api.create(paths.namespaces, { metadata: { name: "many" } });
  await forEach(names, (name) => api.create(paths.secrets("many"), releaseRecord("many", name, 1, "deployed")));
  await api.create(paths.secrets("many"), releaseRecord("many", "last-failed", 1, "failed"));
  const proxy = await rig.proxy();
  const { source, evidence } = await rig.watch(proxy.kubeconfig);
  const held = () => source.state.list("Secret").filter(({ metadata }) => metadata.namespace === "many");
  await vi.waitFor(() => expect(held()).toHaveLength(61), PATIENCE);

  const revisions = toRevisions(held(), "Secret");
  const facts = await Promise.all(revisions.map((revision) => evidence.releases.facts(revision)));
  expect(facts.map(({ objects }) => `sh.helm.release.v1.${objects[0]?.name}.v1`)).toEqual(
    revisions.map(({ record }) => record.name),
  );
  const byName = proxy.seen.map(({ url }) => url.pathname).filter((path) => path.includes("/many/secrets/"));
  expect(byName).toContainEqual(expect.stringContaining("last-failed"));
  expect(byName.length).toBeLessThan(5);
});
