import { type FaultProxy, startFaultProxy } from "@/e2e/faults/proxy";
import { paths, type Sandbox, setReleaseStatus, startControlPlane, startSandbox, waitFor } from "@/e2e/sandbox";
import { ENTRY } from "@/e2e/support/cli";
import { declarationOf } from "@/e2e/support/manifests";
import type { Intent } from "@/lib/change/intent";
import { MINUTE } from "@/lib/kube/time";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { chartRef, COREFILE, NAMESPACE, undoOf, Workshop } from "./workshop";

// The old controller repairs nothing by itself, so what a write leaves undone stays undone.
let sandbox: Sandbox;
let workshop: Workshop;

beforeAll(async () => {
  sandbox = await startSandbox({ generation: "old" });
  workshop = new Workshop(sandbox);
});

afterAll(async () => {
  workshop?.close();
  await sandbox?.stop();
});

const isWrite = ({ method, url }) =>
  method !== "GET" && !url.searchParams.has("dryRun") && !/reviews$/.test(url.pathname);

async function maps(prefix: string, count: number): Promise<string[]> {
  const names = Array.from({ length: count }, (_, i) => `${prefix}-${i}`);
  for (const name of names) await sandbox.api.create(paths.configMaps("apps"), { metadata: { name } });
  return names;
}
const isAdopted = async (name: string) =>
  Boolean((await sandbox.api.get(paths.configMaps("apps", name))).metadata.labels);
const adoption = (names: string[], kubeconfig = sandbox.kubeconfig) => [
  "adopt",
  "--release",
  "apps/none",
  ...names.map((name) => `apps/cm/${name}`),
  "--yes",
  "--kubeconfig",
  kubeconfig,
];
const inShell = (script: string, args: string[]) =>
  promisify(execFile)("bash", ["-c", script, "-", process.execPath, ENTRY, ...args]);

describe.concurrent("freeing a wedged release", () => {
  it.each([1, 2, 3, 4])("is seen and finished when it is cut off after write %i", async (count) => {
    const name = `cut-${count}`;
    await workshop.install(name, { chart: "rbac" });
    const uid = await workshop.uidOf(paths.configMaps("apps", name));
    await setReleaseStatus(sandbox.api, { namespace: "apps", name }, "pending-install");
    const proxy: FaultProxy = await startFaultProxy(sandbox);
    const [doomed, next] = [proxy.kubeconfig, sandbox.kubeconfig].map(
      (kubeconfig) => new Workshop(sandbox, { kubeconfig, aheadBy: 10 * MINUTE }),
    );
    try {
      const intent = await doomed.fix(chartRef(name), "release-wedged");
      const preview = await doomed.preview(intent);
      let sent = 0;
      // A dry run of a delete is told only by its body, and comes before the first write.
      proxy.fault = (exchange) =>
        isWrite(exchange) && (sent > 0 || exchange.method === "PATCH") && ++sent > count && exchange.refuse(403);
      await doomed.apply(intent, {}, preview).catch(() => undefined);

      // The writes are the mark, the backup, the record and the Job. Until the record is settled, the wedge comes first.
      if (count === 4) await workshop.reaches(name, 2);
      await next.finding(chartRef(name), "change-unfinished");
      const first = count < 3 ? "release-wedged" : "change-unfinished";
      const { findings } = await next.verdict(chartRef(name), (verdict) => verdict.findings[0]?.code === first);
      await next.apply(await next.fix(chartRef(name), findings[0].code));
      await workshop.reaches(name, count === 4 ? 3 : 2);
      await next.healthy(name);
      expect(await workshop.uidOf(paths.configMaps("apps", name))).toBe(uid);
    } finally {
      for (const one of [doomed, next]) one.close();
      await proxy.close();
    }
  });
});

describe("the command", () => {
  it("says what is left after Ctrl-C", async () => {
    const names = await maps("interrupted", 3);
    const proxy = await startFaultProxy(sandbox);
    onTestFinished(() => proxy.close());
    const child = spawn(process.execPath, [ENTRY, ...adoption(names, proxy.kubeconfig)]);
    const told = once(child.stderr, "data");
    proxy.fault = async (exchange) => isWrite(exchange) && child.kill("SIGINT") && void (await told);
    const [stdout] = await Promise.all([text(child.stdout), once(child, "close")]);

    expect([child.exitCode, stdout]).toEqual([2, expect.stringMatching(/Done: .*-0\nNot done: .*-1\nNot done: .*-2/)]);
    expect(await Promise.all(names.map(isAdopted))).toEqual([true, false, false]);
  });

  it("writes everything although its reader has left", async () => {
    const names = await maps("piped", 6);
    const { stdout } = await inShell('"$@" 2>&1 | head -n 1 >/dev/null; echo "${PIPESTATUS[0]}"', adoption(names));
    expect([stdout, await Promise.all(names.map(isAdopted))]).toEqual(["0\n", names.map(() => true)]);
  });

  it.runIf(process.platform === "linux")("exits 2 if its output cannot be written", async () => {
    const args = [...adoption(await maps("full", 1)), "--json"];
    await expect(inShell('"$@" >/dev/full', args)).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining("could not be written"),
    });
  });
});

describe("host names", () => {
  const entry = (name: string) => ({ address: "192.0.2.1", names: [name] });
  const stored = async () =>
    JSON.stringify((await sandbox.api.get(paths.configMaps(NAMESPACE, "coredns-custom")))?.data);

  beforeAll(() =>
    sandbox.api.create(paths.configMaps(NAMESPACE), { metadata: { name: "coredns" }, data: { Corefile: COREFILE } }),
  );

  it("come back whole when the undo of the first is undone", async () => {
    const added = await workshop.apply({ type: "hosts", add: [entry("first.test")] });
    const data = await stored();
    const undone = await workshop.apply(undoOf(added));
    expect(await stored()).toBeUndefined();
    await workshop.apply(undoOf(undone));
    expect(await stored()).toBe(data);
  });

  it("that someone else has added stay, whatever is added or removed", async () => {
    await workshop.apply({ type: "hosts", add: [entry("theirs.test")] });
    await workshop.apply({ type: "hosts", add: [entry("mine.test")], remove: [entry("first.test")] });
    expect((await stored()).match(/\w+\.test(?=\\n)/g).toSorted()).toEqual(["mine.test", "theirs.test"]);
  });
});

it("a request that is sent again after a lost reply gets its undo", async () => {
  await sandbox.addChart("unheard", { targetNamespace: "apps" });
  const intent = await workshop.edit("unheard", { spec: { timeout: "9m" } });
  const preview = await workshop.preview(intent);
  await workshop.apply(intent, {}, preview);
  await workshop.apply(undoOf(await workshop.apply(intent, {}, preview)));
  expect((await workshop.specOf("unheard")).timeout).toBeUndefined();
});

it("an open review and an undo are refused once the kubeconfig leads to another cluster", async () => {
  const other = await startControlPlane({ controllers: false, crds: "old" });
  const kubeconfig = sandbox.writeKubeconfig();
  const user = new Workshop(sandbox, { kubeconfig });
  onTestFinished(async () => (user.close(), other.stop()));
  const creation = (name: string): Intent => ({
    type: "edit",
    text: JSON.stringify(declarationOf("HelmChartConfig", name, {})),
  });
  const undo = undoOf(await user.apply(creation("both")));
  await other.api.create(
    paths.helmChartConfigs(NAMESPACE),
    await sandbox.api
      .get(paths.helmChartConfigs(NAMESPACE, "both"))
      .then(({ metadata: { name, labels }, ...rest }) => ({ ...rest, metadata: { name, labels } })),
  );
  const preview = await user.preview(creation("open"));

  copyFileSync(other.kubeconfig, kubeconfig);
  const { clusterId } = preview;
  for (const attempt of [
    () => user.apply(creation("open"), {}, preview),
    () => user.preview(creation("open"), { clusterId }),
    () => user.apply(undo),
  ])
    await expect(attempt()).rejects.toThrow("now leads to another cluster");
  expect((await other.api.list(paths.helmChartConfigs())).map(({ metadata }) => metadata.name)).toEqual(["both"]);
  await waitFor("the change to be told", () => user.inspector.source.status().serverChange?.to === other.server);

  // New credentials for the first cluster are no other cluster.
  copyFileSync(
    (await sandbox.createUser("renewed", [{ rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }] }]))
      .kubeconfig,
    kubeconfig,
  );
  expect((await user.apply(undo)).done).toHaveLength(1);
});
