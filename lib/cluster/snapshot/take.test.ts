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
import { toRevisions } from "@/lib/helm/revisions";
import type { Files } from "@/lib/helm/tar";
import { Releases } from "@/lib/inspect/releases";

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
      formatVersion: 1,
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

  describe("old revisions", () => {
    const lines = Array.from({ length: 2000 }, (_, i) => `  setting-${i}: value-${i}\n`).join("");
    const manifestOf = (number: number, password: string) =>
      `---\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  revision: r${number}\n  password: ${password}\n${lines}`;
    const bodyOf = (number: number) => ({
      config: { replicas: number },
      manifest: manifestOf(number, `planted-${number}`),
      chart: { metadata: { name: "web", version: `${number}.0.0` }, templates: [{ name: "templates/a", data: "" }] },
    });
    const statuses = ["superseded", "deployed", "failed", "failed"];
    const scene = filesOf([chart(), statuses.map((status, i) => record(i + 1, status, { body: bodyOf(i + 1) }))]);
    const releasesIn = (files: Files) => {
      const source = sourceOf(files);
      const revisions = toRevisions(source.state.list("Secret"), "Secret").reverse();
      return Promise.all(revisions.map((revision) => new Releases(source).read(revision)));
    };

    it("keep their values and manifests, also when saved twice", async () => {
      const files = await retaken(await retaken(scene));
      expect(await releasesIn(files)).toMatchObject(
        [1, 2, 3, 4].map((number) => ({
          config: { replicas: number },
          manifest: manifestOf(number, '"********"'),
          chart: { metadata: { version: `${number}.0.0` } },
        })),
      );
      expect(leaksOf(files)).toEqual([]);
      expect(JSON.parse(String(files.get("snapshot.json"))).formatVersion).toBe(2);
    });

    it("keep their chart only if they are deployed", async () => {
      const releases = await releasesIn(await retaken(scene));
      expect(releases.map((release) => release.chart?.templates?.length)).toEqual([undefined, 1, undefined, 1]);
    });
  });

  it("goes on in further files, and opens whole", async () => {
    const data = { text: "word ".repeat(200_000) };
    const large = Array.from({ length: 20 }, (_, i) => object("v1", "Service", `s${i}`, { spec: data }));
    const files = await retaken(filesOf(large));
    expect([...files.keys()]).toEqual(["objects.json", "objects.2.json", "snapshot.json"]);
    expect(await sourceOf(files).list("Service")).toHaveLength(20);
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
