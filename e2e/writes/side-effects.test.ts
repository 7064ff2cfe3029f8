import { type HelmChartSpec, paths, type Sandbox, setReleaseStatus, startSandbox, waitFor } from "@/e2e/sandbox";
import { declarationOf } from "@/e2e/support/manifests";
import { Draft } from "@/lib/change/draft";
import type { Intent } from "@/lib/change/intent";
import { planRerun } from "@/lib/change/plans/rerun";
import { previewOf } from "@/lib/change/preview";
import { addSafeguards } from "@/lib/change/safeguards";
import { restoreValues } from "@/lib/change/values-edit";
import type { JsonMap } from "@/lib/kube/types";
import { MASK } from "@/lib/redact/text";
import { toYaml } from "@/lib/yaml/write";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { actionOn, chartPath, chartRef, COREFILE, NAMESPACE, Workshop } from "./workshop";

let sandbox: Sandbox;
let workshop: Workshop;

beforeAll(async () => {
  sandbox = await startSandbox();
  workshop = new Workshop(sandbox);
  await sandbox.api.create(paths.configMaps(NAMESPACE), {
    metadata: { name: "coredns" },
    data: { Corefile: COREFILE },
  });
});

afterAll(async () => {
  workshop?.close();
  await sandbox?.stop();
});

const add = (name: string, spec: HelmChartSpec = {}): Promise<unknown> =>
  sandbox.addChart(name, workshop.web({ chart: "rbac", ...spec }));

it("a preview still holds after the controller has claimed a new chart", async () => {
  const name = "a-name-that-is-far-too-long-for-the-job-that-would-install-it";
  await sandbox.controller.pause();
  await add(name);
  const intent = await workshop.fix(chartRef(name), "name-too-long", { name: "short" });
  const preview = await workshop.preview(intent);
  sandbox.controller.resume();
  await waitFor("the finalizer", async () => (await sandbox.api.get(chartPath(name)))?.metadata.finalizers);

  expect((await workshop.apply(intent, {}, preview)).failure).toBeUndefined();
  expect(await workshop.specOf(name)).toBeUndefined();
});

it("the .skip file is named after the Addon's real file", async () => {
  const map = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "dns", namespace: "apps" } };
  await sandbox.deploy.write("dns.v1.yml", toYaml(map));
  await waitFor("the ConfigMap", () => sandbox.api.get(paths.configMaps("apps", "dns")));
  const release = { namespace: "apps", name: "dns" };
  const { notes } = await workshop.preview({ type: "adopt", release, objects: "apps/cm/dns" });
  expect(notes.at(-1)?.text).toContain("empty dns.v1.yml.skip beside");
});

describe("with a Job that keeps trying on a failed release", () => {
  const hosts = (name: string): Intent => ({ type: "hosts", entries: [{ address: "127.0.0.1", names: [name] }] });

  beforeAll(async () => {
    await workshop.install("looping", { chart: "rbac" });
    const repo = sandbox.charts.url.replace("127.0.0.1", "charts.example.test");
    await sandbox.api.patch(chartPath("looping"), { spec: { repo } });
    await workshop.finding(chartRef("looping"), "repo-unreachable");
    await sandbox.controller.pause();
    await setReleaseStatus(sandbox.api, { namespace: "apps", name: "looping" }, "failed");
  });

  it("a host entry for its repository counts as an uninstall, and one for another name does not", async () => {
    await expect(workshop.apply(hosts("charts.example.test"))).rejects.toThrow("This can uninstall looping");
    const { writes } = await workshop.preview(hosts("charts.example.test"), { saferPolicy: true });
    expect(writes.map(({ object }) => object.kind)).toEqual(["HelmChart", "Job", "ConfigMap"]);
    expect((await workshop.preview(hosts("other.example.test"))).outcomes).toEqual([]);
  });

  it("the safer policy lands, and the old Job goes, before what frees it", async () => {
    const draft = new Draft(workshop.context);
    draft.unblocked.push(chartRef("looping"));
    draft.create("Namespace", { namespace: "", name: "absent" }, {});
    await planRerun(draft, chartRef("looping"));
    await addSafeguards(draft, { intent: actionOn("looping", "rerun"), saferPolicy: true });
    expect(draft.finish().writes.map(({ ref }) => ref.kind)).toEqual(["HelmChart", "Job", "Namespace"]);
  });

  it.each([
    ["retry", "v0.13.1", { action: "blocked", saferPolicy: undefined, wayOut: { command: expect.any(String) } }],
    ["abort", "v0.13.1", { action: "blocked", saferPolicy: undefined }],
    ["retry", "v0.13.2", { action: "upgrade" }],
  ])("%s with the job image %s is foretold rightly", async (failurePolicy, tag, outcome) => {
    const spec = { failurePolicy, jobImage: `rancher/klipper-helm:${tag}` };
    expect((await workshop.preview(await workshop.edit("looping", { spec }))).outcomes).toMatchObject([outcome]);
  });
});

describe("secrets in a change of values", () => {
  beforeAll(() => sandbox.controller.pause());

  async function restore(name: string, stored: JsonMap): Promise<{ spec?: HelmChartSpec; shown: string }> {
    const draft = new Draft(workshop.context);
    await restoreValues(draft, chartRef(name), stored);
    const { spec } = await draft.require("HelmChart", chartRef(name));
    return { spec, shown: JSON.stringify(await previewOf(draft, draft.finish())) };
  }

  it("a restore copies nothing out of a Secret, and is refused while that cannot be read", async () => {
    const valuesSecrets = [{ name: "hidden", keys: ["values"] }];
    await add("layered", { valuesContent: "conn: unset\nmessage: new\n", valuesSecrets });
    const stored = { conn: "OldSecret11", message: "old" };
    await expect(restore("layered", stored)).rejects.toThrow("hidden (values) cannot be read");

    const secret = { metadata: { name: "hidden" }, stringData: { values: "conn: NewSecret22" } };
    await sandbox.api.create(paths.secrets(NAMESPACE), secret);
    expect((await restore("layered", stored)).spec?.valuesContent).toBe("conn: unset\nmessage: old\n");
  });

  it("a restore puts a value of set back there, and shows neither version", async () => {
    await add("flags", { set: { "db.conn": "NewSecret22", "users[0].login": "NewSecret33", replicas: 2 } });
    const users = [{ login: "OldSecret44" }, { name: "b" }];
    const { spec, shown } = await restore("flags", { db: { conn: "OldSecret11" }, users, replicas: 1 });
    expect(spec?.set).toEqual({ "db.conn": "OldSecret11", replicas: 1 });
    expect(shown).not.toMatch(/(Old|New)Secret/);
  });

  it("a config's diff masks what its chart holds as a secret", async () => {
    await add("paired", { valuesContent: "password: NewSecret22\n" });
    const config = declarationOf("HelmChartConfig", "paired", { valuesContent: "message: use NewSecret22\n" });
    const shown = JSON.stringify(await workshop.preview({ type: "edit", text: toYaml(config) }));
    expect(shown).toContain(`use ${MASK}`);
  });

  it("a change to values that still do not parse shows as a change", async () => {
    await add("broken", { valuesContent: "a: 1\nb: [" });
    const intent = await workshop.edit("broken", { spec: { valuesContent: "a: 2\nb: [" } });
    const { writes } = await workshop.preview(intent);
    expect(writes[0]?.diff).toContainEqual({ type: "added", text: expect.stringContaining(`${MASK}(new)`) });
  });
});
