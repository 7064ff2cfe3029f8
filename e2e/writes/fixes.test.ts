import { type HelmChartSpec, paths, type Sandbox, startSandbox, waitFor } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { declarationOf } from "@/e2e/support/manifests";
import { prepareToFollow } from "@/lib/inspect/follow";
import type { SubjectRef } from "@/lib/kube/refs";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { chartPath, chartRef, COREFILE, NAMESPACE, PATIENCE, Workshop } from "./workshop";

// Each waits on a Job for most of its time. More at once would only add crash loops that compete for the CPU.
vi.setConfig({ maxConcurrency: 8 });

let sandbox: Sandbox;
let workshop: Workshop;

beforeAll(async () => {
  sandbox = await startSandbox();
  workshop = new Workshop(sandbox);
  const metadata = { name: "coredns", namespace: NAMESPACE };
  await sandbox.deploy.write(
    "coredns.yaml",
    JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { Corefile: COREFILE } }),
  );
});

afterAll(async () => {
  workshop?.close();
  await sandbox?.stop();
});

interface Case {
  code: string;
  /** The chart that ends up healthy. By default, the code. */
  name?: string;
  /** Changes to a sound chart, or else `arrange`, which may give the subject that has the finding. */
  spec?: () => HelmChartSpec;
  arrange?: (name: string) => Promise<SubjectRef | void>;
  /** By default, the first on offer. */
  fix?: string;
  answers?: () => Record<string, string>;
  /** What the chart's spec holds afterwards. */
  then?: HelmChartSpec;
}

const KLIPPER = "rancher/klipper-helm:v0.13.3-build20260727";
const MIRRORED = `mirror.example.test/${KLIPPER}`;
const LONG_NAME = "a-name-that-is-far-too-long-for-the-job-that-would-install-it";

const add = async (name: string, spec?: HelmChartSpec): Promise<void> =>
  void (await sandbox.addChart(name, workshop.web(spec)));
const addConfig = async (name: string, spec: object): Promise<SubjectRef> => {
  await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), declarationOf("HelmChartConfig", name, spec));
  return { ...chartRef(name), kind: "HelmChartConfig" };
};
const upgrade = (name: string, spec: HelmChartSpec): Promise<unknown> => sandbox.api.patch(chartPath(name), { spec });
const login = (): Record<string, string> => ({ username: sandbox.charts.username, password: sandbox.charts.password });
const value = (key: string, text: string) => (): Record<string, string> => ({ key, value: text });
const pull = (code: string, jobImage: string): Case => ({
  code,
  spec: () => ({ chart: "rbac", jobImage }),
  answers: () => ({ jobImage: MIRRORED }),
  then: { jobImage: MIRRORED },
});

const CASES: Case[] = [
  // The slowest comes first.
  { code: "rerun-loop", spec: () => ({ chart: "rbac", jobImage: "rancher/klipper-helm:v0.9.8-build20250709" }) },
  {
    code: "field-conflict",
    async arrange(name) {
      await workshop.install(name, { failurePolicy: "abort" });
      await sandbox.kubectl(["scale", "deployment", name, "--namespace=apps", "--replicas=2"]);
      await upgrade(name, { valuesContent: "message: again\n" });
    },
    then: { forceConflicts: true, failurePolicy: "retry" },
  },
  {
    code: "immutable-field",
    async arrange(name) {
      await workshop.install(name, { failurePolicy: "abort", valuesContent: "message: kept\n" });
      await upgrade(name, { valuesContent: "message: kept\ncomponent: worker\n" });
    },
    then: { valuesContent: "message: kept\n", failurePolicy: "retry" },
  },
  {
    code: "resource-invalid",
    spec: () => ({ failurePolicy: "abort", set: { "service.port": 70_000 } }),
    answers: value("service.port", "8080"),
  },
  {
    code: "immutable-field",
    name: "stored-in-configmaps",
    async arrange(name) {
      await workshop.install(name, { driver: "configmap", failurePolicy: "abort", valuesContent: "message: kept\n" });
      await upgrade(name, { valuesContent: "message: kept\ncomponent: worker\n" });
    },
    then: { valuesContent: "message: kept\n" },
  },
  {
    code: "ownership-conflict",
    name: "takes-all",
    async arrange(name) {
      await sandbox.api.create(paths.configMaps("apps"), { metadata: { name }, data: { message: "hello" } });
      await add(name, { chart: "rbac" });
    },
    fix: "takeOwnership",
    then: { takeOwnership: true },
  },
  {
    code: "ownership-conflict",
    name: "detached",
    async arrange(name) {
      const object = {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name, namespace: "apps" },
        data: { message: "hello" },
      };
      await sandbox.deploy.write(`${name}.yaml`, JSON.stringify(object));
      await add(name, { chart: "rbac" });
    },
    fix: "adopt-detach",
  },
  {
    code: "hook-failed",
    spec: () => ({ chart: "hooked", failurePolicy: "abort", valuesContent: "hook:\n  fail: true\n" }),
    fix: "value",
    answers: value("hook.fail", "false"),
  },
  {
    code: "chart-source-missing",
    spec: () => ({ chart: undefined, repo: undefined }),
    answers: () => ({ repo: sandbox.charts.url, chart: "rbac" }),
  },
  {
    code: "chart-source-missing",
    name: "meant",
    async arrange(name) {
      await add(name, { chart: "rbac" });
      await sandbox.addChart(`${name}-config`, { valuesContent: "message: moved\n" });
      await workshop.verdict(chartRef(name), () => true);
      return chartRef(`${name}-config`);
    },
    fix: "make-config",
  },
  {
    code: "chart-content-invalid",
    spec: () => ({ chart: undefined, repo: undefined, chartContent: btoa("not an archive") }),
    answers: () => ({ chartContent: sandbox.charts.archive("rbac").toString("base64") }),
  },
  {
    code: "name-too-long",
    name: "short",
    arrange: () => add(LONG_NAME, { chart: "rbac" }).then(() => chartRef(LONG_NAME)),
    answers: () => ({ name: "short" }),
  },
  { code: "helm-version-unsupported", spec: () => ({ chart: "rbac", helmVersion: "v2" }) },
  {
    code: "values-unparsable",
    spec: () => ({ chart: "rbac", valuesContent: "message: [" }),
    answers: () => ({ valuesContent: "message: fixed\n" }),
  },
  {
    code: "reference-missing",
    spec: () => ({ chart: "rbac", repo: sandbox.charts.privateUrl, authSecret: { name: "absent" } }),
    answers: login,
  },
  {
    code: "chart-unmanaged",
    async arrange(name) {
      const annotations = { "helmcharts.helm.cattle.io/unmanaged": "false" };
      await sandbox.addChart(name, workshop.web({ chart: "rbac" }), { annotations });
    },
  },
  {
    code: "values-ignored",
    spec: () => ({ chart: "rbac", valuesContent: "mesage: typo\n" }),
    then: { valuesContent: "message: typo\n" },
  },
  {
    code: "values-ignored",
    name: "only-value-moved",
    spec: () => ({ chart: "web", valuesContent: "replica: 1\n" }),
    then: { valuesContent: "replicas: 1\n" },
  },
  {
    code: "failure-policy-overridden",
    async arrange(name) {
      await addConfig(name, { valuesContent: "message: hi\n" });
      await workshop.install(name, { chart: "rbac", failurePolicy: "abort" });
    },
  },
  {
    code: "config-orphaned",
    name: "orphanage",
    async arrange(name) {
      await workshop.install(name, { chart: "rbac" });
      return addConfig("orphanages", { valuesContent: "message: found\n" });
    },
  },
  { code: "image-name-invalid", spec: () => ({ chart: "rbac", jobImage: "Not An Image" }) },
  { code: "job-image-unrunnable", spec: () => ({ chart: "rbac", jobImage: "rancher/klipper-helm:arm64" }) },
  pull("image-not-found", "rancher/klipper-helm:missing"),
  pull("image-registry-unreachable", `unreachable.example.test/${KLIPPER}`),
  pull("image-registry-untrusted", `untrusted.example.test/${KLIPPER}`),
  pull("image-registry-plain-http", `plain-http.example.test/${KLIPPER}`),
  pull("image-registry-unauthorized", `locked.example.test/${KLIPPER}`),
  {
    code: "repo-untrusted",
    spec: () => ({ chart: "rbac", repo: sandbox.charts.tlsUrl }),
    answers: () => ({ repoCA: sandbox.charts.caPem }),
  },
  { code: "repo-unauthorized", spec: () => ({ chart: "rbac", repo: sandbox.charts.privateUrl }), answers: login },
  {
    code: "repo-unauthorized",
    name: "registry-login",
    spec: () => ({ repo: undefined, chart: `${sandbox.charts.privateOciUrl}/rbac`, plainHTTP: true }),
    answers: login,
  },
  { code: "repo-plain-http", spec: () => ({ repo: undefined, chart: `${sandbox.charts.ociUrl}/rbac` }) },
  { code: "repo-invalid", spec: () => ({ repo: sandbox.charts.ociUrl, chart: "rbac", plainHTTP: true }) },
  {
    code: "repo-unreachable",
    spec: () => ({ chart: "rbac", repo: sandbox.charts.url.replace("127.0.0.1", "charts.example.test") }),
    answers: () => ({ address: "127.0.0.1" }),
  },
  { code: "chart-not-found", spec: () => ({ chart: "rbca" }), answers: () => ({ chart: "rbac" }) },
  {
    code: "version-not-found",
    spec: () => ({ chart: "rbac", version: "9.9.9" }),
    answers: () => ({ version: "1.0.0" }),
  },
  {
    code: "kube-version-incompatible",
    spec: () => ({ chart: "old-kube", version: "1.0.0" }),
    answers: () => ({ version: "2.0.0" }),
  },
  {
    code: "values-schema-violation",
    spec: () => ({ set: { replicas: "two" } }),
    answers: value("replicas", "1"),
    then: { valuesContent: "replicas: 1\n" },
  },
  { code: "template-error", spec: () => ({ chart: "needs-value" }), answers: value("hostname", "shop.example.test") },
  {
    code: "crd-missing",
    fix: "value",
    spec: () => ({ chart: "needs-crd" }),
    answers: value("serviceMonitor.enabled", "false"),
  },
  { code: "api-removed", spec: () => ({ chart: "old-api", version: "1.0.0" }), answers: () => ({ version: "2.0.0" }) },
  {
    code: "namespace-missing",
    spec: () => ({ chart: "rbac", targetNamespace: "absent" }),
    then: { createNamespace: true },
  },
  {
    code: "reinstall-risk",
    arrange: (name) => workshop.install(name, { chart: "storage" }),
    then: { failurePolicy: "retry" },
  },
];

describe.concurrent("the offered fix alone", () => {
  it.each(CASES.map((one) => ({ name: one.code, ...one })))("fixes $code ($name)", async (one) => {
    const { code, name, spec, arrange, fix, answers, then = {} } = one;
    const subject = (await (arrange ? arrange(name) : add(name, spec?.()))) ?? chartRef(name);
    const intent = await workshop.fix(subject, code, answers?.(), fix);
    const preview = await workshop.preview(intent);
    expect(JSON.stringify(preview)).not.toContain(sandbox.charts.password);

    const kind = subject.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig";
    const follow = prepareToFollow(workshop.inspector, chartRef(name));
    expect((await workshop.apply(intent, {}, preview)).failure).toBeUndefined();
    // What following reports is what `refloat fix` prints, so it must not stop at the old cause.
    const { judgement } = await follow({ expectsRun: true, isSlow: preview.isSlow, timeout: PATIENCE });
    expect(judgement?.verdict.state).toBe("healthy");
    expect(judgement?.verdict.findings.filter(({ code }) => code !== "job-image-pinned")).toEqual([]);
    expect(await workshop.specOf(name)).toMatchObject(then);
    if (subject.name !== name) expect(await workshop.specOf(subject.name, kind)).toBeUndefined();
  });

  it("adopts two objects in turn through the command, and keeps them", async () => {
    const [map, role] = [paths.configMaps("apps", "taken"), `${paths.rbac}/clusterroles/taken`];
    await sandbox.kubectl(["create", "configmap", "taken", "--namespace=apps", "--from-literal=message=hello"]);
    await sandbox.kubectl(["create", "clusterrole", "taken", "--verb=get", "--resource=configmaps"]);
    const uids = [await workshop.uidOf(map), await workshop.uidOf(role)];
    await add("taken", { chart: "rbac" });
    await workshop.finding(chartRef("taken"), "ownership-conflict");
    const fix = (...flags: string[]): ReturnType<typeof runRefloat> =>
      runRefloat(["fix", "kube-system/taken", "--kubeconfig", sandbox.kubeconfig, ...flags]);

    expect(await fix("--yes")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Done: ConfigMap[^]*ClusterRole taken already exists/),
    });
    expect(await fix("--yes")).toMatchObject({ code: 0, stdout: expect.stringContaining("Done: ClusterRole taken") });
    expect([await workshop.uidOf(map), await workshop.uidOf(role)]).toEqual(uids);
  });

  it("asks the command's user for what it cannot know, and writes nothing without --yes", async () => {
    await add("asked", { chart: "rbac", jobImage: "rancher/klipper-helm:missing" });
    await workshop.finding(chartRef("asked"), "image-not-found");
    const fix = (...flags: string[]): ReturnType<typeof runRefloat> =>
      runRefloat(["fix", "helmchart/kube-system/asked", "--kubeconfig", sandbox.kubeconfig, ...flags]);

    expect(await fix("--yes")).toMatchObject({ code: 1, stderr: expect.stringContaining("--answer jobImage=VALUE") });
    const { code, stdout } = await fix("--answer", `jobImage=${KLIPPER}`, "--json");
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { preview: { outcomes: [{ action: "install" }] } }]);
    expect((await workshop.specOf("asked"))?.jobImage).toBe("rancher/klipper-helm:missing");
  });

  it.each(["keep-release", "remove-release"])("settles a stuck deletion by %s", async (name) => {
    await workshop.install(name, { chart: "rbac" });
    const uid = await workshop.uidOf(paths.configMaps("apps", name));
    await upgrade(name, { jobImage: "rancher/klipper-helm:missing" });
    await sandbox.api.delete(chartPath(name));
    const isKept = name === "keep-release";
    const intent = await workshop.fix(chartRef(name), "delete-stuck", isKept ? {} : { jobImage: KLIPPER }, name);

    if (!isKept) await expect(workshop.apply(intent)).rejects.toThrow(`This can uninstall ${name}`);
    await workshop.apply(intent, { allowUninstall: isKept ? [] : [name] });
    await waitFor("the chart to go", async () => !(await workshop.specOf(name)), PATIENCE);
    expect(
      await sandbox.api.list(
        `${paths.pods(NAMESPACE)}?labelSelector=job-name%3Dhelm-delete-${name}&fieldSelector=status.phase%3DPending`,
      ),
    ).toEqual([]);
    expect((await sandbox.api.get(paths.configMaps("apps", name)))?.metadata.uid).toBe(isKept ? uid : undefined);
  });
});
