import { afterEach, describe, expect, it, vi } from "vitest";
import {
  addon,
  ago,
  chart,
  CLOUD_TAINT,
  condition,
  config,
  coreDns,
  created,
  earlierRuns,
  failing,
  failingRepo,
  filesOf,
  GET_INDEX,
  installed,
  jobOf,
  named,
  node,
  nodeWithoutCni,
  ofRelease,
  outcomeOf,
  patched,
  POD,
  pod,
  record,
  reportOn,
  reportsOf,
  run,
  sourceOf,
  traced,
  UNMANAGED,
  unready,
  workload,
} from "@/fixtures";
import { keyOf } from "@/lib/kube/refs";
import { groupByRoot } from "./roots";
import { nameTooLong } from "./rules/declaration/name-too-long";

describe("states", () => {
  it.each([
    ["healthy", installed()],
    ["warning", chart({}, UNMANAGED)],
    ["working", run(chart(), POD.running(1))],
    ["stuck", failing("boom")],
  ])("reaches %s", async (state, scene) => {
    expect((await reportOn(filesOf(scene))).state).toBe(state);
  });

  it("puts the root cause before warnings, and leaves out its symptoms", async () => {
    const owner = chart({ failurePolicy: "abort", valuesContent: "a: [" });
    const report = await reportOn(filesOf([failing("boom", owner), config({ failurePolicy: "reinstall" })]));
    expect(outcomeOf(report)).toBe("values-unparsable failure-policy-overridden");
  });

  it("takes no comfort from Failed=False", async () => {
    expect((await reportOn(filesOf(failing("boom", chart({}, condition("Failed", "False")))))).state).toBe("stuck");
  });
});

describe("working is bounded", () => {
  it.each([
    ["the install Job", 2, (minutes: number) => chart({}, created(minutes))],
    ["a node", 2, (minutes: number) => run(chart(), POD.unscheduled(), undefined, created(minutes))],
    [
      "the pod to start",
      2,
      (minutes: number) => run(chart(), POD.waiting("ContainerCreating"), undefined, created(minutes)),
    ],
    ["Helm", 12, (minutes: number) => run(chart({ timeout: "10m" }), POD.running(minutes))],
    [
      "next try",
      7,
      (minutes: number) => [
        run(chart(), POD.crashing({ finishedAt: ago(minutes + 1) }), "Error: boom"),
        record(3, "deployed", { minutes }),
      ],
    ],
    ["to be ready", 10, (minutes: number) => unready("Deployment", POD.running(minutes), minutes)],
  ])("waits for %s for %i minutes", async (what, limit, sceneAt) => {
    const early = await reportOn(filesOf(sceneAt(limit - 0.1)));
    expect(early).toMatchObject({ state: "working", activity: expect.stringContaining(what) });
    expect((await reportOn(filesOf(sceneAt(limit + 0.1)))).state).toBe("stuck");
  });
});

describe("missing evidence", () => {
  const sound = installed(chart(), {
    body: { manifest: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}" },
  });

  it.each(["Job", "Secret", "Deployment"])("without %ss, a chart is unknown and says so", async (kind) => {
    expect(await reportOn(filesOf(sound, [kind]))).toMatchObject({
      state: "unknown",
      activity: expect.stringContaining(kind),
    });
  });

  it.each(["Pod", "Node", "Event", "DaemonSet"])("a sound chart needs no %ss", async (kind) => {
    expect((await reportOn(filesOf(sound, [kind]))).state).toBe("healthy");
  });

  it.each([
    ["Pod", unready("Deployment", POD.crashing())],
    ["Node", run(chart(), POD.unscheduled(), undefined, created(1))],
    ["Node", unready("Deployment", POD.unscheduled())],
    ["Secret", [chart(), earlierRuns(0.1)]],
    ["Secret", [run(chart(), POD.running(0.1)), earlierRuns(0.3)]],
  ])("without %ss, a wait that may have failed is not called working", async (kind, scene) => {
    expect(await reportOn(filesOf(scene, [kind]))).toMatchObject({
      state: "unknown",
      activity: expect.stringContaining(kind),
    });
  });

  it("without Secrets, a first run is still working", async () => {
    expect((await reportOn(filesOf(run(chart(), POD.running(0.1)), ["Secret"]))).state).toBe("working");
  });

  it("without Events, an Addon's checksum proves nothing", async () => {
    expect((await reportOn(filesOf(addon("site", []), ["Event"]), "Addon/site")).state).toBe("unknown");
  });
});

describe("subjects that wait for others", () => {
  const dnsError = `${GET_INDEX} dial tcp: lookup charts.example.test: i/o timeout`;

  it("groups a chain under its root", async () => {
    const scene = [
      nodeWithoutCni(),
      run(named("canal"), POD.unscheduled()),
      coreDns(false),
      pod("coredns", POD.unscheduled()),
      failingRepo(dnsError),
    ];
    const reports = await reportsOf(sourceOf(filesOf(scene)));
    const groups = groupByRoot(reports, ({ findings: [first] }) => first?.blockedBy && keyOf(first.blockedBy));
    expect(groups.map(({ root, blocked }) => [root.name, blocked.map(({ name }) => name).sort()])).toEqual([
      ["canal", ["coredns", "web"]],
    ]);
    expect(reports.flatMap(({ findings }) => findings[0]?.cycle ?? [])).toEqual([]);
  });

  it("reports a ring as a cycle, from each of its members and from no bystander", async () => {
    const cloud = failingRepo(dnsError, named("vsphere-cpi"));
    const files = filesOf([
      node("server-1", [CLOUD_TAINT]),
      coreDns(false),
      pod("coredns", POD.unscheduled()),
      cloud,
      failingRepo(dnsError),
    ]);
    const cycleFrom = async (subject: string) =>
      (await reportOn(files, subject)).findings[0]?.cycle?.map(({ name }) => name);
    expect(await cycleFrom("vsphere-cpi")).toEqual(["vsphere-cpi", "coredns"]);
    expect(await cycleFrom("Addon/coredns")).toEqual(["coredns", "vsphere-cpi"]);
    expect(await cycleFrom("web")).toBeUndefined();
  });
});

describe("a damaged object spoils only its own subject", () => {
  const owner = chart({ valuesContent: "a: 1" });
  const others = [installed(named("shop")), failing('no matches for kind "A" in version "a.test/v1"', named("blog"))];

  it.each([
    ["a spec of the wrong type", chart({ chart: 5 })],
    [
      "a record that does not decode",
      [installed(owner), patched(record(1, "deployed"), { data: { release: "AAAA" } })],
    ],
    ["a Job of the wrong shape", [installed(), jobOf(chart(), { status: { conditions: 5 } })]],
    ["a pod of the wrong shape", run(chart(), { status: { containerStatuses: "none" } })],
    [
      "a workload of the wrong shape",
      [installed(), workload("Deployment", "web", false, ofRelease("web"), { spec: { volumeClaimTemplates: 5 } })],
    ],
  ])("%s", async (_, scene) => {
    const reports = await reportsOf(sourceOf(filesOf([scene, others])));
    expect(Object.fromEntries(reports.map((report) => [report.name, outcomeOf(report)]))).toEqual({
      web: "unknown",
      shop: "healthy",
      blog: "crd-missing",
    });
  });
});

describe("a rule that throws", () => {
  afterEach(() => vi.restoreAllMocks());

  it.each([
    ["stuck", failing("boom")],
    ["unknown", installed()],
  ])("leaves the other findings, and is logged: %s", async (state, scene) => {
    const logged = vi.spyOn(console, "error").mockReturnValue();
    vi.spyOn(nameTooLong, "chart").mockImplementation(() => {
      throw new Error("slip");
    });
    const report = await reportOn(filesOf(scene));
    expect(report).toMatchObject({ state, unchecked: [expect.stringContaining("name-too-long")] });
    expect(logged.mock.calls).toEqual([[expect.stringMatching(/name-too-long failed.\n +at /)]]);
  });
});

describe("a log over the limit", () => {
  it("is read from its end", async () => {
    const log = `Error: ${"early ".repeat(3_000_000)}\n${traced('Error: namespaces "shop" not found')}`;
    expect(outcomeOf(await reportOn(filesOf(run(chart(), POD.crashing(), log))))).toBe("namespace-missing");
  });
});

describe("a headline that is cut short", () => {
  it("never ends in half a secret", async () => {
    const error = `${"word ".repeat(25)}planted-secret-that-crosses-the-cut`;
    const report = await reportOn(
      filesOf(failing(error, chart({ set: { password: "planted-secret-that-crosses-the-cut" } }))),
    );
    expect(report.findings[0]?.summary).toMatch(/word…$/);
    expect(JSON.stringify(report)).not.toContain("planted");
  });
});
