import { paths, type Sandbox, startSandbox } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { applyChange } from "@/lib/change/change";
import type { Intent } from "@/lib/change/intent";
import type { Preview } from "@/lib/change/preview";
import type { ApiRequest } from "@/lib/cluster/client";
import { Failure } from "@/lib/kube/failure";
import { HOSTS_KEY } from "@/lib/site/hosts/k3s";
import { toYaml } from "@/lib/yaml/write";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { Bench, chartPath, configPath, manifestOf, NAMESPACE, undoOf } from "./bench";

const MANAGED_BY = "app.kubernetes.io/managed-by";
const FLUX = { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system" };

let sandbox: Sandbox;
let bench: Bench;

// No Job runs here: these tests are about what reaches the API server.
beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.controller.pause();
  bench = new Bench(sandbox);
});

afterEach(() => void vi.restoreAllMocks());

afterAll(async () => {
  bench?.close();
  await sandbox?.stop();
});

const creation = (object: object): Intent => ({ type: "edit", text: toYaml(object) });
const addedLines = ({ writes }: Preview): string[] =>
  writes.flatMap(({ diff }) => diff.filter(({ type }) => type === "added").map(({ text }) => text.trim()));
const fatesOf = ({ writes }: Preview): Record<string, string> =>
  Object.fromEntries(writes.flatMap(({ durability }) => durability.fields.map(({ field, fate }) => [field, fate])));
const writeFile = (name: string, spec: object): Promise<void> =>
  sandbox.deploy.write(`${name}.yaml`, toYaml(manifestOf("HelmChart", name, bench.web(spec))));

/** Stands between Refloat and the API server for each real write. */
function interceptWrites(around: (send: () => Promise<unknown>, count: number) => Promise<unknown>): ApiRequest[] {
  const { client } = bench.context;
  const json = client.json.bind(client);
  const requests: ApiRequest[] = [];
  vi.spyOn(client, "json").mockImplementation((request) =>
    request.method && !request.query?.dryRun && request.path.includes("helm.cattle.io")
      ? around(() => json(request), requests.push(request))
      : json(request),
  );
  return requests;
}

describe("what is sent", () => {
  it("creates an object under Refloat's label, and only on apply", async () => {
    const intent = creation(manifestOf("HelmChart", "new", bench.web(), { labels: { [MANAGED_BY]: "pulumi" } }));
    expect(await bench.preview(intent)).toMatchObject({ problems: [], outcomes: [{ action: "install" }] });
    expect(await bench.specOf("new")).toBeUndefined();

    await bench.apply(intent);
    expect((await sandbox.api.get(chartPath("new")))?.metadata.labels).toEqual({ [MANAGED_BY]: "refloat" });
    await expect(bench.preview(intent)).rejects.toThrow("exists already");
  });

  it("patches only the changed fields, strictly, at the version that was read", async () => {
    const { metadata } = await sandbox.addChart("small", bench.web({ set: { a: "1", b: "2" } }));
    const intent = await bench.edit("small", { spec: { version: "1.0.0", set: { b: null } } });
    const requests = interceptWrites((send) => send());
    await bench.apply(intent);

    expect(requests).toMatchObject([
      { method: "PATCH", query: { fieldManager: "refloat", fieldValidation: "Strict" } },
    ]);
    expect(requests[0]?.body).toEqual({
      metadata: { resourceVersion: metadata.resourceVersion },
      spec: { version: "1.0.0", set: { b: null } },
    });
  });

  it("keeps the first edit's fields through a second one", async () => {
    await sandbox.addChart("twice", bench.web());
    await bench.apply(await bench.edit("twice", { spec: { version: "1.0.0" } }));
    await bench.apply(await bench.edit("twice", { spec: { timeout: "9m" } }));
    expect(await bench.specOf("twice")).toMatchObject({ version: "1.0.0", timeout: "9m" });
  });

  it("spares hidden annotations and another's label when the text drops them all", async () => {
    const annotations = { note: "mine", "helmcharts.cattle.io/managed-by": "helm-controller" };
    await sandbox.addChart("bare", bench.web(), { annotations, labels: { [MANAGED_BY]: "kubectl", team: "a" } });
    await bench.apply(await bench.edit("bare", { metadata: { labels: null, annotations: null } }));

    const { metadata } = (await sandbox.api.get(chartPath("bare"))) ?? {};
    expect(metadata?.labels).toEqual({ [MANAGED_BY]: "kubectl" });
    expect(metadata?.annotations).toEqual({ "helmcharts.cattle.io/managed-by": "helm-controller" });
  });

  it.each([
    ["an unknown field", { spec: { verison: "1.0.0" } }, /verison/],
    ["a number for a version", { spec: { version: 1.1 } }, /version/],
    ["another name", { metadata: { name: "other" } }, /cannot change/],
    ["values that do not parse", { spec: { valuesContent: "a: [" } }, /values/i],
    ["no source", { spec: { chart: null } }, /chart/],
    ["what only the API server refuses", { spec: { driver: "configmap" } }, /API server refuses.*immutable/],
  ])("refuses %s", async (title, patch, words) => {
    const name = title.toLowerCase().replaceAll(" ", "-");
    const { metadata } = await sandbox.addChart(name, bench.web());
    await expect(bench.apply(await bench.edit(name, patch))).rejects.toThrow(words);
    expect((await sandbox.api.get(chartPath(name)))?.metadata.resourceVersion).toBe(metadata.resourceVersion);
  });

  it("holds new values to the schema of an inline chart", async () => {
    await sandbox.addChart("typed", { chartContent: sandbox.charts.archive("web").toString("base64") });
    const { problems } = await bench.preview(
      await bench.edit("typed", { spec: { valuesContent: "replicas: many\n" } }),
    );
    expect(problems).toEqual([expect.stringContaining("replicas (set in HelmChart valuesContent)")]);
  });

  it("warns of a job image older than the controller's", async () => {
    await sandbox.addChart("aged", bench.web());
    const { notes } = await bench.preview(
      await bench.edit("aged", { spec: { jobImage: "rancher/klipper-helm:v0.9.8" } }),
    );
    expect(notes).toMatchObject([{ text: expect.stringContaining("older than"), isWarning: true }]);
  });
});

describe("others writing meanwhile", () => {
  const setStatus = (name: string, jobName: string): Promise<unknown> =>
    sandbox.api.patch(chartPath(name), { status: { jobName } }, "status");

  it("takes a status update for no conflict, even between its read and its write", async () => {
    await sandbox.addChart("busy", bench.web());
    const intent = await bench.edit("busy", { spec: { version: "1.0.0" } });
    const preview = await bench.preview(intent);
    await setStatus("busy", "one");
    const requests = interceptWrites(async (send, count) => (count === 1 && (await setStatus("busy", "two")), send()));

    await bench.apply(intent, {}, preview);
    expect(requests).toHaveLength(2);
    expect(await bench.specOf("busy")).toMatchObject({ version: "1.0.0" });
  });

  it.each(["before", "during"])("refuses when the spec changes %s the apply", async (moment) => {
    await sandbox.addChart(moment, bench.web());
    const intent = await bench.edit(moment, { spec: { version: "1.0.0" } });
    const preview = await bench.preview(intent);
    const rival = (): Promise<unknown> => sandbox.api.patch(chartPath(moment), { spec: { chart: "rbac" } });
    if (moment === "before") await rival();
    else interceptWrites((send) => rival().then(send));

    await expect(bench.apply(intent, {}, preview)).rejects.toMatchObject({ code: "conflict" });
    expect((await bench.specOf(moment))?.version).toBeUndefined();
  });

  it("writes once when the reply is lost, and not at all when the request is sent again", async () => {
    await sandbox.addChart("lost", bench.web());
    const intent = await bench.edit("lost", { spec: { version: "1.0.0" } });
    const preview = await bench.preview(intent);
    const requests = interceptWrites((send) => send().then(() => Promise.reject(new Failure("unreachable", "cut"))));

    expect((await bench.apply(intent, {}, preview)).done).toHaveLength(1);
    expect((await bench.apply(intent, {}, preview)).done).toEqual([]);
    expect(requests).toHaveLength(1);
  });

  it("applies nothing that was not previewed", async () => {
    await sandbox.addChart("unseen", bench.web());
    const { fingerprint } = await bench.preview(await bench.edit("unseen", { spec: { version: "1.0.0" } }));
    const intent = await bench.edit("unseen", { spec: { version: "1.1.0" } });
    await expect(applyChange(bench.context, { intent, fingerprint })).rejects.toMatchObject({ code: "conflict" });
  });
});

describe("secrets", () => {
  it("masks them in every part of a preview, and still shows that one changed", async () => {
    const repo = (password: string): string => `https://bob:${password}@charts.example.test`;
    const secrets = (age: string) => ({
      repo: repo(`${age}-hunter-url`),
      set: { "db.password": `${age}-hunter-set` },
      valuesContent: `auth:\n  password: ${age}-hunter-text\n`,
      values: { api: { token: `${age}-hunter-map` } },
    });
    await writeFile("vault", secrets("old"));
    const preview = await bench.preview(await bench.edit("vault", { spec: secrets("new") }));

    expect(JSON.stringify(preview)).not.toContain("hunter");
    expect(addedLines(preview).filter((line) => line.includes("********(new)"))).toHaveLength(4);
    expect(preview.writes[0]?.durability.lastingWay?.text).toContain("put in the real ones");
  });

  it("leaves one as it is through an unrelated edit", async () => {
    await sandbox.addChart("kept", bench.web({ valuesContent: "password: hunter-two\nreplicas: 1\n" }));
    const valuesContent = "password: hunter-two\nreplicas: 2\n";
    const intent = await bench.edit("kept", { spec: { valuesContent } });

    expect(addedLines(await bench.preview(intent))).toEqual(["replicas: 2"]);
    await bench.apply(intent);
    expect(await bench.specOf("kept")).toMatchObject({ valuesContent });
  });

  it("never writes a mask back, but takes stars in a comment", async () => {
    await sandbox.addChart("starry", bench.web({ valuesContent: "password: hunter-two\n" }));
    const edit = (valuesContent: string): Promise<Intent> => bench.edit("starry", { spec: { valuesContent } });

    await expect(bench.apply(await edit('password: "********"\n'))).rejects.toThrow("masked secret");
    await expect(bench.apply(await edit("password: ********\n"))).rejects.toMatchObject({ code: "invalid" });
    expect((await bench.apply(await edit("# ************\npassword: hunter-two\n"))).done).toHaveLength(1);
  });
});

describe("owners and rights", () => {
  it("refuses another tool's chart, and logs an override without values", async () => {
    await sandbox.addChart("gitops", bench.web(), { labels: FLUX });
    const intent = await bench.edit("gitops", { spec: { set: { message: "private-words" } } });
    await expect(bench.apply(intent)).rejects.toThrow("managed by the Flux Kustomization flux-system/apps");
    expect((await bench.specOf("gitops"))?.set).toBeUndefined();

    await bench.apply(intent, { overrideOwner: true });
    expect(JSON.parse(bench.auditLines.at(-1) ?? "")).toEqual({
      time: expect.any(String),
      user: "admin",
      cluster: "sandbox",
      write: "patch",
      object: "HelmChart kube-system/gitops",
      fields: ["spec.set.message"],
      overrodeOwner: "the Flux Kustomization flux-system/apps",
    });
  });

  it("does not promise that a field lasts because an earlier override took it from Flux", async () => {
    const chart = manifestOf("HelmChart", "synced", bench.web({ version: "1.0.0" }), { labels: FLUX });
    await sandbox.kubectl(["apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-"], toYaml(chart));
    const first = await bench.edit("synced", { spec: { version: "1.1.0", timeout: "9m" } });
    expect(fatesOf(await bench.preview(first))).toEqual({ "spec.version": "reverts", "spec.timeout": "lasts" });

    await bench.apply(first, { overrideOwner: true });
    const second = await bench.edit("synced", { spec: { version: "1.2.0" } });
    expect(fatesOf(await bench.preview(second))).toEqual({ "spec.version": "unknown" });
  });

  it("shows a reader the preview, with the refusal in it", async () => {
    const rules = [{ apiGroups: ["helm.cattle.io"], resources: ["*"], verbs: ["get", "list", "watch"] }];
    const reader = new Bench(sandbox, await sandbox.createUser("reader", [{ rules }]));
    await sandbox.addChart("guarded", bench.web());
    const intent = await bench.edit("guarded", { spec: { version: "1.0.0" } });
    try {
      const preview = await reader.preview(intent);
      expect(preview.problems).toEqual([expect.stringContaining("cannot patch")]);
      // Without the release's records, an uninstall cannot be ruled out.
      expect(preview.outcomes).toMatchObject([{ action: "unknown", mayUninstall: true }]);
      await expect(reader.apply(intent, { allowUninstall: ["guarded"] })).rejects.toThrow("cannot patch");
    } finally {
      reader.close();
    }
  });
});

describe("a chart that a file defines", () => {
  it("foretells, field by field, what a restart leaves", async () => {
    await writeFile("filed", { version: "1.0.0", timeout: "5m", set: { a: "1" } });
    const spec = { version: "1.1.0", timeout: null, bootstrap: true, set: { a: "2", b: "3" } };
    const intent = await bench.edit("filed", { spec });
    const preview = await bench.preview(intent);
    expect(fatesOf(preview)).toEqual({
      "spec.version": "reverts",
      "spec.timeout": "reverts",
      "spec.bootstrap": "lasts",
      "spec.set.a": "reverts",
      "spec.set.b": "lasts",
    });
    // Lines to change, never a whole file: one that left an object out would delete it.
    const { text, command } = preview.writes[0]?.durability.lastingWay ?? {};
    expect(text).toMatch(/filed\.yaml on every server, and leave the rest/);
    expect(command).toContain("version: 1.1.0");
    expect(command).not.toContain("kind:");

    await bench.apply(intent);
    await sandbox.deploy.restart();
    expect(await bench.specOf("filed")).toMatchObject({
      version: "1.0.0",
      timeout: "5m",
      bootstrap: true,
      set: { a: "1", b: "3" },
    });
  });

  it("points to a fork, not to the file, for a packaged chart", async () => {
    await writeFile("traefik", { version: "1.0.0" });
    const { writes } = await bench.preview(await bench.edit("traefik", { spec: { version: "1.1.0" } }));
    expect(writes[0]?.durability.lastingWay).toEqual({ text: expect.stringContaining("do not edit"), tool: "fork" });
  });

  it("sends new values to a HelmChartConfig, with the chart's policy, where they last", async () => {
    await writeFile("moved", { failurePolicy: "abort", valuesContent: "replicas: 1\nmessage: hi\n" });
    const intent = await bench.edit("moved", { spec: { valuesContent: "replicas: 3\nmessage: hi\n" } });
    expect(fatesOf(await bench.preview({ ...intent, keepOnChart: true }))).toEqual({ "spec.valuesContent": "reverts" });
    expect((await bench.preview(intent)).notes).toContainEqual(expect.objectContaining({ id: "redirected" }));

    await bench.apply(intent);
    await sandbox.deploy.restart();
    expect(await bench.specOf("moved", "HelmChartConfig")).toEqual({
      failurePolicy: "abort",
      valuesContent: "replicas: 3\n",
    });
  });

  it("clears a map key by key, since {} in a higher layer clears nothing", async () => {
    await writeFile("cleared", { valuesContent: "podAnnotations:\n  a: b\n" });
    await bench.apply(await bench.edit("cleared", { spec: { valuesContent: "podAnnotations: {}\n" } }));
    expect((await bench.specOf("cleared", "HelmChartConfig"))?.valuesContent).toBe("podAnnotations:\n  a: null\n");
  });

  it("keeps the comments of a config that exists, and warns where set wins", async () => {
    await writeFile("layered", { set: { replicas: 5 } });
    const config = manifestOf("HelmChartConfig", "layered", { valuesContent: "# ours\nmessage: hi\n" });
    await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), config);
    const intent = await bench.edit("layered", { spec: { valuesContent: "replicas: 2\n" } });

    expect((await bench.preview(intent)).notes.at(-1)?.text).toContain("replicas (HelmChart set)");
    await bench.apply(intent);
    expect((await bench.specOf("layered", "HelmChartConfig"))?.valuesContent).toBe(
      "# ours\nmessage: hi\nreplicas: 2\n",
    );
  });
});

describe("the safer policy", () => {
  it("is offered with every run under reinstall, and goes in the same write", async () => {
    await sandbox.addChart("careful", bench.web());
    const intent = await bench.edit("careful", { spec: { version: "1.0.0" } });
    expect((await bench.preview(intent)).outcomes).toMatchObject([
      { saferPolicy: "retry", ifItFails: expect.stringContaining("uninstalls") },
    ]);
    expect((await bench.apply(intent, { saferPolicy: true })).done).toHaveLength(1);
    expect(await bench.specOf("careful")).toMatchObject({ version: "1.0.0", failurePolicy: "retry" });
  });

  it("goes first, on the config, where the config wins", async () => {
    await sandbox.addChart("beaten", bench.web({ failurePolicy: "abort" }));
    await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), manifestOf("HelmChartConfig", "beaten", {}));
    const { notes } = await bench.preview(await bench.edit("beaten", { spec: { failurePolicy: "retry" } }));
    expect(notes[0]?.text).toContain("has no effect");
    const { done } = await bench.apply(await bench.edit("beaten", { spec: { version: "1.0.0" } }), {
      saferPolicy: true,
    });

    expect(done.map(({ object }) => object.kind)).toEqual(["HelmChartConfig", "HelmChart"]);
    expect(await bench.specOf("beaten", "HelmChartConfig")).toEqual({ failurePolicy: "retry" });
  });
});

describe("objects other than charts", () => {
  const configMap = (name: string, data: object): string =>
    toYaml({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: NAMESPACE }, data });

  it("puts host entries in coredns-custom on k3s, beside what is there, where they last", async () => {
    await sandbox.deploy.write(
      "coredns.yaml",
      configMap("coredns", {
        Corefile: ".:53 {\n  forward . /etc/resolv.conf\n}\nimport /etc/coredns/custom/*.server\n",
      }),
    );
    const theirs = { "log.override": "log\n" };
    await sandbox.api.create(paths.configMaps(NAMESPACE), { metadata: { name: "coredns-custom" }, data: theirs });
    const custom = async (): Promise<unknown> =>
      (await sandbox.api.get(paths.configMaps(NAMESPACE, "coredns-custom")))?.data;

    await bench.apply({ type: "hosts", entries: [{ address: "192.0.2.10", names: ["charts.example.test"] }] });
    await sandbox.deploy.restart();
    expect(await custom()).toEqual({
      ...theirs,
      [HOSTS_KEY]: expect.stringContaining("192.0.2.10 charts.example.test"),
    });
    await bench.apply({ type: "hosts", entries: [] });
    expect(await custom()).toEqual(theirs);
  });

  it("detaches an object from its Addon for good only with the .skip file that it asks for", async () => {
    await sandbox.deploy.write("settings.yaml", configMap("settings", { a: "1" }));
    const release = { namespace: NAMESPACE, name: "settings" };
    const intent: Intent = { type: "adopt", release, objects: "kube-system/cm/settings", detach: true };
    const isAttachedAfterRestart = async (): Promise<boolean> => {
      await bench.apply(intent);
      await sandbox.deploy.restart();
      return JSON.stringify(
        (await sandbox.api.get(paths.configMaps(NAMESPACE, "settings")))?.metadata.annotations,
      ).includes("Kind=Addon");
    };

    expect(await isAttachedAfterRestart()).toBe(true);
    await sandbox.deploy.write("settings.yaml.skip", "");
    expect(await isAttachedAfterRestart()).toBe(false);
  });

  it("sets the safer policy before it adopts, and can take both back", async () => {
    await sandbox.addChart("heir", bench.web());
    await sandbox.api.create(paths.configMaps("apps"), {
      metadata: { name: "heir", labels: { [MANAGED_BY]: "kubectl" } },
    });
    const intent: Intent = {
      type: "adopt",
      release: { namespace: "apps", name: "heir" },
      objects: "apps/cm/heir",
      rerun: true,
    };
    const applied = await bench.apply(intent, { saferPolicy: true });
    expect(applied.done.map(({ object }) => object.kind)).toEqual(["HelmChart", "ConfigMap"]);

    await bench.apply(undoOf(applied));
    expect((await sandbox.api.get(paths.configMaps("apps", "heir")))?.metadata.labels).toEqual({
      [MANAGED_BY]: "kubectl",
    });
    expect(await bench.specOf("heir")).toMatchObject({ failurePolicy: "reinstall" });
  });
});

describe("undo", () => {
  it("puts back what an edit changed, even a fault, and no more", async () => {
    const { spec } = await sandbox.addChart(
      "undone",
      bench.web({ valuesContent: "password: [hunter-two", version: "1" }),
    );
    const patch = { spec: { valuesContent: "a: 1\n", version: null, set: { a: "1" } } };
    const applied = await bench.apply(await bench.edit("undone", patch));
    expect(Buffer.from(applied.undo ?? "", "base64url").toString()).not.toContain("hunter");
    await sandbox.api.patch(chartPath("undone"), { spec: { timeout: "9m" } });

    await bench.apply(undoOf(applied));
    expect(await bench.specOf("undone")).toEqual({ ...spec, timeout: "9m" });
  });

  it.each([
    ["changed", "1.1.0"],
    ["removed", null],
  ])("refuses once someone has set the field that it %s", async (name, version) => {
    await sandbox.addChart(name, bench.web({ version: "1.0.0" }));
    const applied = await bench.apply(await bench.edit(name, { spec: { version } }));
    await sandbox.api.patch(chartPath(name), { spec: { version: "2.0.0" } });
    await expect(bench.preview(undoOf(applied))).rejects.toThrow("has changed since");
  });

  it("deletes what was created, unless someone has added to it", async () => {
    const applied = await bench.apply(creation(manifestOf("HelmChartConfig", "made", { valuesContent: "a: 1\n" })));
    await sandbox.api.patch(configPath("made"), { spec: { values: { b: 2 } } });
    await expect(bench.preview(undoOf(applied))).rejects.toThrow("has changed since");

    await sandbox.api.patch(configPath("made"), { spec: { values: null } });
    await bench.apply(undoOf(applied));
    expect(await bench.specOf("made", "HelmChartConfig")).toBeUndefined();
  });

  it("refuses undo data that was altered", async () => {
    const { undo = "" } = await bench.apply(creation(manifestOf("HelmChartConfig", "sealed", {})));
    await expect(bench.preview({ type: "undo", sealed: undo.slice(4) })).rejects.toThrow("can no longer be undone");
  });
});

describe("lint --kubeconfig", () => {
  const lint = (object: object, kubeconfig = sandbox.kubeconfig): ReturnType<typeof runRefloat> =>
    runRefloat(["lint", "--kubeconfig", kubeconfig, "-"], { stdin: toYaml(object) });

  it("adds the cluster's dry run, and writes nothing", async () => {
    await sandbox.addChart("linted", bench.web());
    const [sound, refused] = await Promise.all([
      lint(manifestOf("HelmChart", "only-linted", bench.web())),
      lint(manifestOf("HelmChart", "linted", bench.web({ driver: "configmap" }))),
    ]);
    expect(sound).toMatchObject({ code: 0, stdout: expect.stringContaining("No problems") });
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining("immutable") });
    expect(await bench.specOf("only-linted")).toBeUndefined();
  });

  it("does not blame the file for the user's rights", async () => {
    const rules = [{ apiGroups: ["helm.cattle.io"], resources: ["*"], verbs: ["get", "list"] }];
    const { kubeconfig } = await sandbox.createUser("linter", [{ rules }]);
    expect(await lint(manifestOf("HelmChart", "only-linted", bench.web()), kubeconfig)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("needs the right to write"),
    });
  });
});
