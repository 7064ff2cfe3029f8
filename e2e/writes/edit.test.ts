import { paths, type Sandbox, startSandbox } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { declarationOf, manifestOf } from "@/e2e/support/manifests";
import { applyChange } from "@/lib/change/change";
import type { Intent } from "@/lib/change/intent";
import type { Preview } from "@/lib/change/preview";
import type { ApiRequest } from "@/lib/cluster/client";
import { Failure } from "@/lib/kube/failure";
import { HOSTS_KEY } from "@/lib/site/hosts/k3s";
import { toYaml } from "@/lib/yaml/write";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { chartPath, configPath, COREFILE, NAMESPACE, undoOf, Workshop } from "./workshop";

const MANAGED_BY = "app.kubernetes.io/managed-by";
const FLUX = { "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system" };

let sandbox: Sandbox;
let workshop: Workshop;

// No Job runs here: these tests are about what reaches the API server.
beforeAll(async () => {
  sandbox = await startSandbox();
  await sandbox.controller.pause();
  workshop = new Workshop(sandbox);
});

afterEach(() => void vi.restoreAllMocks());

afterAll(async () => {
  workshop?.close();
  await sandbox?.stop();
});

const creation = (object: object): Intent => ({ type: "edit", text: toYaml(object) });
const addedLines = ({ writes }: Preview): string[] =>
  writes.flatMap(({ diff }) => diff.filter(({ type }) => type === "added").map(({ text }) => text.trim()));
const fatesOf = ({ writes }: Preview): Record<string, string> =>
  Object.fromEntries(writes.flatMap(({ durability }) => durability.fields.map(({ field, fate }) => [field, fate])));
const writeFile = (name: string, spec: object): Promise<void> =>
  sandbox.deploy.write(`${name}.yaml`, toYaml(declarationOf("HelmChart", name, workshop.web(spec))));

/** Stands between Refloat and the API server for each real write. */
function interceptWrites(around: (send: () => Promise<unknown>, count: number) => Promise<unknown>): ApiRequest[] {
  const { client } = workshop.context;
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
    const intent = creation(declarationOf("HelmChart", "new", workshop.web(), { labels: { [MANAGED_BY]: "pulumi" } }));
    expect(await workshop.preview(intent)).toMatchObject({ problems: [], outcomes: [{ action: "install" }] });
    expect(await workshop.specOf("new")).toBeUndefined();

    await workshop.apply(intent);
    expect((await sandbox.api.get(chartPath("new")))?.metadata.labels).toEqual({ [MANAGED_BY]: "refloat" });
    await expect(workshop.preview(intent)).rejects.toThrow("exists already");
  });

  it("patches only the changed fields, strictly, at the version that was read", async () => {
    const { metadata } = await sandbox.addChart("small", workshop.web({ set: { a: "1", b: "2" } }));
    const intent = await workshop.edit("small", { spec: { version: "1.0.0", set: { b: null } } });
    const requests = interceptWrites((send) => send());
    await workshop.apply(intent);

    expect(requests).toMatchObject([
      { method: "PATCH", query: { fieldManager: "refloat", fieldValidation: "Strict" } },
    ]);
    expect(requests[0]?.body).toEqual({
      metadata: { resourceVersion: metadata.resourceVersion },
      spec: { version: "1.0.0", set: { b: null } },
    });
  });

  it("keeps the first edit's fields through a second one", async () => {
    await sandbox.addChart("twice", workshop.web());
    await workshop.apply(await workshop.edit("twice", { spec: { version: "1.0.0" } }));
    await workshop.apply(await workshop.edit("twice", { spec: { timeout: "9m" } }));
    expect(await workshop.specOf("twice")).toMatchObject({ version: "1.0.0", timeout: "9m" });
  });

  it("spares hidden annotations and another's label when the text drops them all", async () => {
    const annotations = { note: "mine", "helmcharts.cattle.io/managed-by": "helm-controller" };
    await sandbox.addChart("bare", workshop.web(), { annotations, labels: { [MANAGED_BY]: "kubectl", team: "a" } });
    await workshop.apply(await workshop.edit("bare", { metadata: { labels: null, annotations: null } }));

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
    const { metadata } = await sandbox.addChart(name, workshop.web());
    await expect(workshop.apply(await workshop.edit(name, patch))).rejects.toThrow(words);
    expect((await sandbox.api.get(chartPath(name)))?.metadata.resourceVersion).toBe(metadata.resourceVersion);
  });

  it("holds new values to the schema of an inline chart", async () => {
    await sandbox.addChart("typed", { chartContent: sandbox.charts.archive("web").toString("base64") });
    const { problems } = await workshop.preview(
      await workshop.edit("typed", { spec: { valuesContent: "replicas: many\n" } }),
    );
    expect(problems).toEqual([expect.stringContaining("replicas (set in HelmChart valuesContent)")]);
  });

  it("warns of a job image older than the controller's", async () => {
    await sandbox.addChart("aged", workshop.web());
    const { notes } = await workshop.preview(
      await workshop.edit("aged", { spec: { jobImage: "rancher/klipper-helm:v0.9.8" } }),
    );
    expect(notes).toMatchObject([
      { text: expect.stringContaining("pins its tag") },
      { text: expect.stringContaining("older than"), isWarning: true },
    ]);
  });
});

describe("others writing meanwhile", () => {
  const setStatus = (name: string, jobName: string): Promise<unknown> =>
    sandbox.api.patch(chartPath(name), { status: { jobName } }, "status");

  it("takes a status update for no conflict, even between its read and its write", async () => {
    await sandbox.addChart("busy", workshop.web());
    const intent = await workshop.edit("busy", { spec: { version: "1.0.0" } });
    const preview = await workshop.preview(intent);
    await setStatus("busy", "one");
    const requests = interceptWrites(async (send, count) => (count === 1 && (await setStatus("busy", "two")), send()));

    await workshop.apply(intent, {}, preview);
    expect(requests).toHaveLength(2);
    expect(await workshop.specOf("busy")).toMatchObject({ version: "1.0.0" });
  });

  it.each(["before", "during"])("refuses when the spec changes %s the apply", async (moment) => {
    await sandbox.addChart(moment, workshop.web());
    const intent = await workshop.edit(moment, { spec: { version: "1.0.0" } });
    const preview = await workshop.preview(intent);
    const rival = (): Promise<unknown> => sandbox.api.patch(chartPath(moment), { spec: { chart: "rbac" } });
    if (moment === "before") await rival();
    else interceptWrites((send) => rival().then(send));

    await expect(workshop.apply(intent, {}, preview)).rejects.toMatchObject({ code: "conflict" });
    expect((await workshop.specOf(moment))?.version).toBeUndefined();
  });

  it("writes once when the reply is lost, and not at all when the request is sent again", async () => {
    await sandbox.addChart("lost", workshop.web());
    const intent = await workshop.edit("lost", { spec: { version: "1.0.0" } });
    const preview = await workshop.preview(intent);
    const requests = interceptWrites((send) => send().then(() => Promise.reject(new Failure("unreachable", "cut"))));

    expect((await workshop.apply(intent, {}, preview)).done).toHaveLength(1);
    expect((await workshop.apply(intent, {}, preview)).done).toEqual([]);
    expect(requests).toHaveLength(1);
  });

  it("applies nothing that was not previewed", async () => {
    await sandbox.addChart("unseen", workshop.web());
    const { fingerprint } = await workshop.preview(await workshop.edit("unseen", { spec: { version: "1.0.0" } }));
    const intent = await workshop.edit("unseen", { spec: { version: "1.1.0" } });
    await expect(applyChange(workshop.context, { intent, fingerprint })).rejects.toMatchObject({ code: "conflict" });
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
    const preview = await workshop.preview(await workshop.edit("vault", { spec: secrets("new") }));

    expect(JSON.stringify(preview)).not.toContain("hunter");
    expect(addedLines(preview).filter((line) => line.includes("********(new)"))).toHaveLength(4);
    expect(preview.writes[0]?.durability.lastingWay?.text).toContain("put in the real ones");
  });

  it("leaves one as it is through an unrelated edit", async () => {
    await sandbox.addChart("kept", workshop.web({ valuesContent: "password: hunter-two\nreplicas: 1\n" }));
    const valuesContent = "password: hunter-two\nreplicas: 2\n";
    const intent = await workshop.edit("kept", { spec: { valuesContent } });

    expect(addedLines(await workshop.preview(intent))).toEqual(["replicas: 2"]);
    await workshop.apply(intent);
    expect(await workshop.specOf("kept")).toMatchObject({ valuesContent });
  });

  it("never writes a mask back, but takes stars in a comment", async () => {
    await sandbox.addChart("starry", workshop.web({ valuesContent: "password: hunter-two\n" }));
    const edit = (valuesContent: string): Promise<Intent> => workshop.edit("starry", { spec: { valuesContent } });

    await expect(workshop.apply(await edit('password: "********"\n'))).rejects.toThrow("masked secret");
    await expect(workshop.apply(await edit("password: ********\n"))).rejects.toMatchObject({ code: "invalid" });
    expect((await workshop.apply(await edit("# ************\npassword: hunter-two\n"))).done).toHaveLength(1);
  });
});

describe("owners and rights", () => {
  it("refuses another tool's chart, and logs an override without values", async () => {
    await sandbox.addChart("gitops", workshop.web(), { labels: FLUX });
    const intent = await workshop.edit("gitops", { spec: { set: { message: "private-words" } } });
    await expect(workshop.apply(intent)).rejects.toThrow("managed by the Flux Kustomization flux-system/apps");
    expect((await workshop.specOf("gitops"))?.set).toBeUndefined();

    await workshop.apply(intent, { overrideOwner: true });
    expect(JSON.parse(workshop.auditLines.at(-1) ?? "")).toEqual({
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
    const chart = declarationOf("HelmChart", "synced", workshop.web({ version: "1.0.0" }), { labels: FLUX });
    await sandbox.kubectl(["apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-"], toYaml(chart));
    const first = await workshop.edit("synced", { spec: { version: "1.1.0", timeout: "9m" } });
    expect(fatesOf(await workshop.preview(first))).toEqual({ "spec.version": "reverts", "spec.timeout": "lasts" });

    await workshop.apply(first, { overrideOwner: true });
    const second = await workshop.edit("synced", { spec: { version: "1.2.0" } });
    expect(fatesOf(await workshop.preview(second))).toEqual({ "spec.version": "unknown" });
  });

  it("shows a reader the preview, with the refusal in it", async () => {
    const rules = [{ apiGroups: ["helm.cattle.io"], resources: ["*"], verbs: ["get", "list", "watch"] }];
    const reader = new Workshop(sandbox, await sandbox.createUser("reader", [{ rules }]));
    await sandbox.addChart("guarded", workshop.web());
    const intent = await workshop.edit("guarded", { spec: { version: "1.0.0" } });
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
    const intent = await workshop.edit("filed", { spec });
    const preview = await workshop.preview(intent);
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

    await workshop.apply(intent);
    await sandbox.deploy.restart();
    expect(await workshop.specOf("filed")).toMatchObject({
      version: "1.0.0",
      timeout: "5m",
      bootstrap: true,
      set: { a: "1", b: "3" },
    });
  });

  it("points to a fork, not to the file, for a packaged chart", async () => {
    await writeFile("traefik", { version: "1.0.0" });
    const { writes } = await workshop.preview(await workshop.edit("traefik", { spec: { version: "1.1.0" } }));
    expect(writes[0]?.durability.lastingWay).toEqual({ text: expect.stringContaining("do not edit"), tool: "fork" });
  });

  it("sends new values to a HelmChartConfig, with the chart's policy, where they last", async () => {
    await writeFile("moved", { failurePolicy: "abort", valuesContent: "replicas: 1\nmessage: hi\n" });
    const intent = await workshop.edit("moved", { spec: { valuesContent: "replicas: 3\nmessage: hi\n" } });
    expect(fatesOf(await workshop.preview({ ...intent, keepOnChart: true }))).toEqual({
      "spec.valuesContent": "reverts",
    });
    expect((await workshop.preview(intent)).notes).toContainEqual(expect.objectContaining({ id: "redirected" }));

    await workshop.apply(intent);
    await sandbox.deploy.restart();
    expect(await workshop.specOf("moved", "HelmChartConfig")).toEqual({
      failurePolicy: "abort",
      valuesContent: "replicas: 3\n",
    });
  });

  it("keeps a new comment and the rest of the edit, and refuses a second edit that would drop the first", async () => {
    const listing = (...items: string[]): string => `tolerations:\n${items.map((one) => `  - key: ${one}\n`).join("")}`;
    await writeFile("twice", { valuesContent: listing("a") });
    const edit = (valuesContent: string) => workshop.edit("twice", { spec: { valuesContent, timeout: "6m" } });
    await workshop.apply(await edit(listing("a", "b # for the spare node")));
    expect((await workshop.specOf("twice", "HelmChartConfig"))?.valuesContent).toBe(
      listing("a", "b # for the spare node"),
    );
    expect(await workshop.specOf("twice")).toMatchObject({ valuesContent: listing("a"), timeout: "6m" });
    await expect(workshop.preview(await edit(listing("a", "c")))).rejects.toThrow("items in tolerations");
    expect((await workshop.preview(await edit(listing("a", "b", "c")))).writes).toHaveLength(1);
  });

  it("leaves new values on the chart where only its config's file would revert them", async () => {
    await writeFile("paired", {});
    await sandbox.deploy.write(
      "paired-config.yaml",
      manifestOf("HelmChartConfig", "paired", { valuesContent: "message: hi\n" }),
    );
    const preview = await workshop.preview(await workshop.edit("paired", { spec: { valuesContent: "replicas: 2\n" } }));
    expect(preview.writes.map(({ object }) => object.kind)).toEqual(["HelmChart"]);
    expect(fatesOf(preview)).toEqual({ "spec.valuesContent": "lasts" });
  });

  it("clears a map key by key, since {} in a higher layer clears nothing", async () => {
    await writeFile("cleared", { valuesContent: "podAnnotations:\n  a: b\n" });
    await workshop.apply(await workshop.edit("cleared", { spec: { valuesContent: "podAnnotations: {}\n" } }));
    expect((await workshop.specOf("cleared", "HelmChartConfig"))?.valuesContent).toBe("podAnnotations:\n  a: null\n");
  });

  it("keeps the comments of a config that exists, and warns where set wins", async () => {
    await writeFile("layered", { set: { replicas: 5 } });
    const config = declarationOf("HelmChartConfig", "layered", { valuesContent: "# ours\nmessage: hi\n" });
    await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), config);
    const intent = await workshop.edit("layered", { spec: { valuesContent: "replicas: 2\n" } });

    expect((await workshop.preview(intent)).notes.at(-1)?.text).toContain("replicas (HelmChart set)");
    await workshop.apply(intent);
    expect((await workshop.specOf("layered", "HelmChartConfig"))?.valuesContent).toBe(
      "# ours\nmessage: hi\nreplicas: 2\n",
    );
  });
});

describe("the safer policy", () => {
  it("is offered with every run under reinstall, and goes in the same write", async () => {
    await sandbox.addChart("careful", workshop.web());
    const intent = await workshop.edit("careful", { spec: { version: "1.0.0" } });
    expect((await workshop.preview(intent)).outcomes).toMatchObject([
      { saferPolicy: "retry", ifItFails: expect.stringContaining("uninstalls") },
    ]);
    expect((await workshop.apply(intent, { saferPolicy: true })).done).toHaveLength(1);
    expect(await workshop.specOf("careful")).toMatchObject({ version: "1.0.0", failurePolicy: "retry" });
  });

  it("goes first, on the config, where the config wins", async () => {
    await sandbox.addChart("beaten", workshop.web({ failurePolicy: "abort" }));
    await sandbox.api.create(paths.helmChartConfigs(NAMESPACE), declarationOf("HelmChartConfig", "beaten", {}));
    const { notes } = await workshop.preview(await workshop.edit("beaten", { spec: { failurePolicy: "retry" } }));
    expect(notes[0]?.text).toContain("has no effect");
    const { done } = await workshop.apply(await workshop.edit("beaten", { spec: { version: "1.0.0" } }), {
      saferPolicy: true,
    });

    expect(done.map(({ object }) => object.kind)).toEqual(["HelmChartConfig", "HelmChart"]);
    expect(await workshop.specOf("beaten", "HelmChartConfig")).toEqual({ failurePolicy: "retry" });
  });
});

describe("objects other than charts", () => {
  const configMap = (name: string, data: object): string =>
    toYaml({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: NAMESPACE }, data });

  it("puts host entries in coredns-custom on k3s, beside what is there, where they last", async () => {
    await sandbox.deploy.write("coredns.yaml", configMap("coredns", { Corefile: COREFILE }));
    const theirs = { "log.override": "log\n" };
    await sandbox.api.create(paths.configMaps(NAMESPACE), { metadata: { name: "coredns-custom" }, data: theirs });
    const custom = async (): Promise<unknown> =>
      (await sandbox.api.get(paths.configMaps(NAMESPACE, "coredns-custom")))?.data;

    await workshop.apply({ type: "hosts", entries: [{ address: "192.0.2.10", names: ["charts.example.test"] }] });
    await sandbox.deploy.restart();
    expect(await custom()).toEqual({
      ...theirs,
      [HOSTS_KEY]: expect.stringContaining("192.0.2.10 charts.example.test"),
    });
    await workshop.apply({ type: "hosts", entries: [] });
    expect(await custom()).toEqual(theirs);
  });

  it("detaches an object from its Addon for good only with the .skip file that it asks for", async () => {
    await sandbox.deploy.write("settings.yaml", configMap("settings", { a: "1" }));
    const release = { namespace: NAMESPACE, name: "settings" };
    const intent: Intent = { type: "adopt", release, objects: "kube-system/cm/settings", detach: true };
    const isAttachedAfterRestart = async (): Promise<boolean> => {
      await workshop.apply(intent);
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
    await sandbox.addChart("heir", workshop.web());
    await sandbox.api.create(paths.configMaps("apps"), {
      metadata: { name: "heir", labels: { [MANAGED_BY]: "kubectl" } },
    });
    const intent: Intent = {
      type: "adopt",
      release: { namespace: "apps", name: "heir" },
      objects: "apps/cm/heir",
      rerun: true,
    };
    const applied = await workshop.apply(intent, { saferPolicy: true });
    expect(applied.done.map(({ object }) => object.kind)).toEqual(["HelmChart", "ConfigMap"]);

    await workshop.apply(undoOf(applied));
    expect((await sandbox.api.get(paths.configMaps("apps", "heir")))?.metadata.labels).toEqual({
      [MANAGED_BY]: "kubectl",
    });
    expect(await workshop.specOf("heir")).toMatchObject({ failurePolicy: "reinstall" });
  });
});

describe("undo", () => {
  it("puts back what an edit changed, even a fault, and no more", async () => {
    const { spec } = await sandbox.addChart(
      "undone",
      workshop.web({ valuesContent: "password: [hunter-two", version: "1" }),
    );
    const patch = { spec: { valuesContent: "a: 1\n", version: null, set: { a: "1" } } };
    const applied = await workshop.apply(await workshop.edit("undone", patch));
    expect(Buffer.from(applied.undo ?? "", "base64url").toString()).not.toContain("hunter");
    await sandbox.api.patch(chartPath("undone"), { spec: { timeout: "9m" } });

    await workshop.apply(undoOf(applied));
    expect(await workshop.specOf("undone")).toEqual({ ...spec, timeout: "9m" });
  });

  it.each([
    ["changed", "1.1.0"],
    ["removed", null],
  ])("refuses once someone has set the field that it %s", async (name, version) => {
    await sandbox.addChart(name, workshop.web({ version: "1.0.0" }));
    const applied = await workshop.apply(await workshop.edit(name, { spec: { version } }));
    await sandbox.api.patch(chartPath(name), { spec: { version: "2.0.0" } });
    await expect(workshop.preview(undoOf(applied))).rejects.toThrow("has changed since");
  });

  it("deletes what was created, unless someone has added to it", async () => {
    const applied = await workshop.apply(
      creation(declarationOf("HelmChartConfig", "made", { valuesContent: "a: 1\n" })),
    );
    await sandbox.api.patch(configPath("made"), { spec: { values: { b: 2 } } });
    await expect(workshop.preview(undoOf(applied))).rejects.toThrow("has changed since");

    await sandbox.api.patch(configPath("made"), { spec: { values: null, valuesContent: "a: 2\n" } });
    await expect(workshop.preview(undoOf(applied))).rejects.toMatchObject({
      advice: { cure: expect.stringContaining("spec.valuesContent") },
    });

    await sandbox.api.patch(configPath("made"), { spec: { valuesContent: "a: 1\n" } });
    await workshop.apply(undoOf(applied));
    expect(await workshop.specOf("made", "HelmChartConfig")).toBeUndefined();
  });

  it("refuses undo data that was altered", async () => {
    const { undo = "" } = await workshop.apply(creation(declarationOf("HelmChartConfig", "sealed", {})));
    await expect(workshop.preview({ type: "undo", sealed: undo.slice(4) })).rejects.toThrow("can no longer be undone");
  });
});

describe("lint --kubeconfig", () => {
  const lint = (object: object, kubeconfig = sandbox.kubeconfig): ReturnType<typeof runRefloat> =>
    runRefloat(["lint", "--kubeconfig", kubeconfig, "-"], { stdin: toYaml(object) });

  it("adds the cluster's dry run, and writes nothing", async () => {
    await sandbox.addChart("linted", workshop.web());
    const [sound, refused] = await Promise.all([
      lint(declarationOf("HelmChart", "only-linted", workshop.web())),
      lint(declarationOf("HelmChart", "linted", workshop.web({ driver: "configmap" }))),
    ]);
    expect(sound).toMatchObject({ code: 0, stdout: expect.stringContaining("No problems") });
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining("immutable") });
    expect(await workshop.specOf("only-linted")).toBeUndefined();
  });

  it("does not blame the file for the user's rights", async () => {
    const rules = [{ apiGroups: ["helm.cattle.io"], resources: ["*"], verbs: ["get", "list"] }];
    const { kubeconfig } = await sandbox.createUser("linter", [{ rules }]);
    expect(await lint(declarationOf("HelmChart", "only-linted", workshop.web()), kubeconfig)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("needs the right to write"),
    });
  });
});
