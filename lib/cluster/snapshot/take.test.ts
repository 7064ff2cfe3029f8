import { describe, expect, it } from "vitest";
import {
  ago,
  chart,
  COMPLETE,
  config,
  crashing,
  event,
  failing,
  filesOf,
  holdsAtAnyLayer,
  installed,
  JOB,
  logOf,
  named,
  object,
  outcomeOf,
  patched,
  pod,
  POD,
  record,
  reportOn,
  reportsOf,
  retaken,
  run,
  sourceOf,
} from "@/fixtures";
import { toBase64 } from "@/lib/helm/record";
import type { Files } from "@/lib/helm/tar";
import { FORMAT_VERSION } from "./layout";

const leaksOf = (files: Files): string[] =>
  [...files].filter(([, body]) => holdsAtAnyLayer(body, "planted")).map(([path]) => path);
const verdictsOf = async (files: Files) =>
  (await reportsOf(sourceOf(files))).map((report) => [report.kind, report.name, outcomeOf(report)]);

describe("takeSnapshot", () => {
  const owner = chart({
    repo: "https://bot:planted-url@charts.example.test",
    set: { motd: "planted-set" },
    valuesContent: "password: planted-values",
    valuesSecrets: [{ name: "extra", keys: ["a"] }],
    authSecret: { name: "login" },
  });
  const quoted = "planted-url planted-set planted-values planted-config planted-extra planted-login planted-rendered";
  const body = {
    config: { innocent: "planted-extra", password: "planted-values" },
    info: { notes: quoted },
    chart: {
      lock: { repository: "https://bot:planted-lock@a.test" },
      metadata: { sources: ["https://bot:planted-source@a.test"] },
      values: { token: "planted-default" },
      schema: toBase64('{"properties":{"password":{"default":"planted-schema"}}}'),
    },
    manifest: `kind: Secret\nmetadata: {name: a}\ndata: {a: ${toBase64("planted-rendered")}}\n---\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: ${quoted}}`,
    hooks: [{ name: "a", manifest: "kind: Secret\nmetadata: {name: b}\nstringData: {a: planted-hook}" }],
  };
  const files = filesOf([
    failing(`boom ${quoted}`, owner),
    config({ values: { apiKey: "planted-config" } }),
    record(1, "failed", { description: quoted, body }),
    patched(record(1, "deployed", { name: "shop" }), { data: { release: toBase64("planted-damaged") } }),
    named("shop", { valuesContent: "a: [planted-unparsable" }),
    object("v1", "Secret", "extra", { data: { a: toBase64("innocent: planted-extra") } }),
    object("v1", "Secret", "login", { data: { password: toBase64("planted-login") } }),
    event(JOB, "Failed", quoted),
    pod("unrelated", POD.running(1)),
    logOf(pod("unrelated"), "planted-unrelated"),
  ]);

  it("holds no secret at any layer", async () => {
    expect(leaksOf(files)).toHaveLength(3);
    expect(leaksOf(await retaken(files))).toEqual([]);
  });

  it("gives the same verdicts, also when taken of a snapshot", async () => {
    const once = await retaken(files);
    expect(await verdictsOf(once)).toEqual(await verdictsOf(files));
    expect(await verdictsOf(await retaken(once))).toEqual(await verdictsOf(files));
  });

  it("records its format, its time and the kinds that it lacks", async () => {
    const info = JSON.parse(String((await retaken(filesOf(installed(), ["Node"]))).get("snapshot.json")));
    expect(info).toMatchObject({
      formatVersion: FORMAT_VERSION,
      takenAt: ago(0),
      kinds: expect.arrayContaining(["Job"]),
    });
    expect(info.kinds).not.toContain("Node");
  });

  describe("the objects of a release", () => {
    const managed = (...managers: string[]) => ({
      metadata: { managedFields: managers.map((manager) => ({ manager })) },
    });
    const ref = (apiVersion: string, kind: string, name: string) => ({
      apiVersion,
      kind,
      name,
      namespace: "kube-system",
    });
    const refs = [
      ref("rbac.authorization.k8s.io/v1", "ClusterRole", "reader"),
      ref("v1", "ConfigMap", "settings"),
      ref("v1", "ConfigMap", "deleted"),
      ref("example.test/v1", "Widget", "hidden"),
    ];
    const manifest = refs
      .map(({ apiVersion, kind, name }) => `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: ${name}}`)
      .join("\n---\n");
    const scene = filesOf([
      installed(chart(), { body: { manifest } }),
      object("rbac.authorization.k8s.io/v1", "ClusterRole", "/reader", managed("helm")),
      object("v1", "ConfigMap", "settings", managed("helm", "kubectl-edit"), { data: { password: "planted-live" } }),
      object("v1", "ConfigMap", "unrelated"),
      object("v1", "Service", "unrelated", { spec: {} }),
    ]);

    it("are held masked, with their managers where Helm has a rival", async () => {
      const files = await retaken(await retaken(scene));
      const [role, settings, deleted, hidden] = refs.map((one) => sourceOf(files).getObject(one));
      await expect(hidden).rejects.toThrow("does not hold these Widgets");
      expect(await role).toMatchObject({ metadata: expect.not.objectContaining({ managedFields: expect.anything() }) });
      expect((await settings)?.metadata.managedFields).toHaveLength(2);
      expect(await deleted).toBeUndefined();
      expect(leaksOf(files)).toEqual([]);
    });

    it("are missing only where the snapshot can know it", async () => {
      const source = sourceOf(await retaken(scene));
      await expect(source.getObject(ref("v1", "ConfigMap", "unrelated"))).rejects.toThrow("does not hold");
      await expect(source.list("Secret", { whole: true })).rejects.toThrow("does not hold");
      expect(await source.getObject(ref("v1", "Service", "absent"))).toBeUndefined();
      expect(await source.list("Service", { whole: true })).toHaveLength(1);
    });

    it("are unknown in a snapshot from before they were kept", async () => {
      const info = { formatVersion: 1, kinds: ["Service", "ConfigMap", "Deployment"] };
      const source = sourceOf(new Map([...scene, ["snapshot.json", Buffer.from(JSON.stringify(info))]]));
      for (const kind of ["Service", "ConfigMap", "PersistentVolumeClaim"])
        await expect(source.getObject(ref("v1", kind, "absent"))).rejects.toThrow("does not hold");
      expect(await source.getObject(ref("apps/v1", "Deployment", "absent"))).toBeUndefined();
    });
  });

  it("keeps the end of a failing application's log only when asked", async () => {
    const scene = filesOf(crashing(`${"early\n".repeat(300)}last words\n`));
    const logOfApp = async (appLogs: boolean) =>
      (await retaken(scene, { appLogs })).get("logs/kube-system/web-x1/helm.log")?.toString();
    expect(await logOfApp(false)).toBeUndefined();
    expect(await logOfApp(true)).toBe(`${"early\n".repeat(199)}last words\n`);
  });

  it("does not pass a dump of one namespace off as the whole cluster", async () => {
    const dump = filesOf([
      run(chart({ targetNamespace: "apps" }), POD.done(), undefined, COMPLETE),
      object("v1", "Secret", "other"),
      event(chart(), "ApplyJob", ""),
    ]);
    dump.delete("snapshot.json");
    expect((await reportOn(dump)).state).toBe("unknown");
    expect((await reportOn(await retaken(dump))).state).toBe("unknown");
  });
});
