import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, it } from "vitest";
import {
  type Raw,
  type Scene,
  addon,
  ago,
  chart,
  COMPLETE,
  created,
  deleted,
  event,
  failing,
  filesOf,
  named,
  nodeWithoutCni,
  object,
  outcomeOf,
  POD,
  record,
  reportOn,
  reportsOf,
  retaken,
  run,
  SYSTEM,
  traced,
  UNMANAGED,
  workload,
} from "@/fixtures";
import { type Files, writeTarGz } from "@/lib/helm/tar";
import type { JsonMap } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import { FORMAT_VERSION, SNAPSHOT_LIMITS } from "./layout";
import { SnapshotSource } from "./source";

const folder = mkdtempSync(join(tmpdir(), "refloat-snapshot-"));
afterAll(() => rmSync(folder, { recursive: true }));

function written(name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function saved(name: string, files: Files): string {
  if (/gz$/i.test(name)) return written(name, writeTarGz(files));
  for (const [path, body] of files) {
    mkdirSync(join(folder, name, path, ".."), { recursive: true });
    written(join(name, path), body);
  }
  return join(folder, name);
}

const outcomesAt = async (path: string): Promise<string[]> =>
  (await reportsOf(SnapshotSource.open(path))).map(outcomeOf);
const files = filesOf(failing('namespaces "apps" not found'));
const withInfo = (info: string): Files => new Map([...files, ["snapshot.json", Buffer.from(info)]]);

describe("a snapshot", () => {
  it.each(["folder", "packed.tar.gz", "PACKED.TGZ"])("opens as %s, with its logs", async (name) => {
    expect(await outcomesAt(saved(name, files))).toEqual(["namespace-missing"]);
  });

  it("opens when its folder was packed along, whatever the file is called", async () => {
    const nested = writeTarGz(new Map([...files].map(([path, body]) => [`./site/${path}`, body])));
    expect(await outcomesAt(written("attachment", nested))).toEqual(["namespace-missing"]);
  });

  it("opens with all its objects in one large file, as the first release wrote them", () => {
    const items = Array.from({ length: 40 }, (_, i) => named(`web-${i}`, { valuesContent: "é".repeat(450_000) }));
    const text = `{"apiVersion":"v1","kind":"List","items":[\n${items.map((item) => JSON.stringify(item)).join(",\n")}\n]}\n`;
    const charts = SnapshotSource.open(dirname(written("objects.json", text))).state.list("HelmChart");
    expect(charts.filter(({ spec }) => spec.valuesContent === items[0].spec.valuesContent)).toHaveLength(40);
  });

  it("follows no link out of its folder", async () => {
    const path = saved("linked", new Map([...files].filter(([name]) => !name.startsWith("logs/"))));
    const logs = join(path, "logs/kube-system/helm-install-web-x1");
    mkdirSync(logs, { recursive: true });
    symlinkSync(written("outside.log", traced('Error: namespaces "apps" not found')), join(logs, "helm.log"));
    expect(await outcomesAt(path)).toEqual(["helm-failed"]);
  });
});

describe("a bare dump", () => {
  const items = [chart({ chart: null }), named("shop", {}, UNMANAGED)];
  const listOf = (some: object[]) => ({ apiVersion: "v1", items: some, kind: "List" });
  const json = (value: object): string => `${JSON.stringify(value, null, 4)}\n`;
  const windows = (text: string): Buffer => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");

  it.each([
    ["list.json", json(listOf(items))],
    ["appended.json", items.map((item) => json(listOf([item]))).join("")],
    [
      "api.json",
      json({
        apiVersion: "helm.cattle.io/v1",
        kind: "HelmChartList",
        items: items.map(({ metadata, spec }) => ({ metadata, spec })),
      }),
    ],
    ["lines.json", items.map((item) => JSON.stringify(item)).join("\n")],
    ["list.yaml", toYaml(listOf(items))],
    ["appended.yaml", items.map((item) => toYaml(listOf([item]))).join("")],
    ["documents.yaml", items.map((item) => toYaml(item)).join("---\n")],
    ["powershell.json", windows(json(listOf(items)))],
    ["powershell-appended.json", Buffer.concat(items.map((item) => windows(json(listOf([item])))))],
    ["powershell.yaml", windows(toYaml(listOf(items)))],
    ["big-endian.json", windows(json(listOf(items))).swap16()],
    ["list.json.gz", gzipSync(json(listOf(items)))],
    ["dump.gz", gzipSync(json(listOf(items)))],
  ])("opens as %s", async (name, content) => {
    expect(await outcomesAt(written(name, content))).toEqual(["chart-source-missing", "chart-unmanaged"]);
  });

  it("counts a kind with no objects as not collected", async () => {
    expect(await outcomesAt(written("charts.json", json(listOf([chart(), event(chart(), "ApplyJob", "")]))))).toEqual([
      "unknown",
    ]);
  });

  describe("is judged only by what it covers", () => {
    const dumpOf = (scene: Scene): Files => new Map([...filesOf(scene)].filter(([path]) => path !== "snapshot.json"));
    const later = object("v1", "Service", "default/kubernetes", created(0));
    const secret = (path: string): Raw => object("v1", "Secret", path);
    const inApps = chart({ targetNamespace: "apps" });
    const done = [run(inApps, POD.done(), undefined, COMPLETE), later];
    const elsewhere = (namespace: string): Raw => record(1, "deployed", { name: "shop", namespace });
    const manifest = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}";
    const released = [done, record(1, "deployed", { namespace: "apps", body: { manifest } })];
    const deployment = (path: string): Raw => workload("Deployment", path, true);
    const cni = (spec: JsonMap): Scene => [
      run(chart({ chart: "canal", ...spec }), POD.unscheduled()),
      nodeWithoutCni(),
      elsewhere(SYSTEM),
      elsewhere("apps"),
    ];
    const withLogin = cni({ authSecret: { name: "login" } });

    it.each<[string, Scene, string]>([
      ["a named Secret, among release records only", withLogin, "bootstrap-missing"],
      ["a named Secret, among those of another namespace", [withLogin, secret("apps/a")], "bootstrap-missing"],
      ["a named Secret, among its neighbours", [withLogin, secret("a")], "reference-missing"],
      [
        "a named ConfigMap, among release records only",
        [cni({ repoCAConfigMap: { name: "ca" } }), record(1, "deployed", { name: "shop", kind: "ConfigMap" })],
        "bootstrap-missing",
      ],
      ["a release, among other Secrets only", [done, secret("a"), secret("apps/a")], "unknown"],
      ["a release, among the records of one other namespace", [done, elsewhere(SYSTEM)], "unknown"],
      ["a release, among the records of several", [done, elsewhere(SYSTEM), elsewhere("shop")], "release-missing"],
      ["a Deployment, among those of one other namespace", [released, deployment("a")], "unknown"],
      ["a Deployment, among those of several", [released, deployment("a"), deployment("shop/a")], "workload-unready"],
    ])("%s", async (_, scene, outcome) => {
      const dump = dumpOf(scene);
      expect(outcomeOf(await reportOn(dump))).toBe(outcome);
      expect(outcomeOf(await reportOn(await retaken(dump))), "saved as a snapshot").toBe(outcome);
    });

    it("an Addon, among the Events of another namespace", async () => {
      const dump = dumpOf([addon("site", []), event(later, "Synced", "")]);
      expect(outcomeOf(await reportOn(dump, "Addon/site"))).toBe("unknown");
    });
  });

  it("takes its newest time for now", () => {
    const path = written("times.json", json(listOf([chart({}, deleted(-5)), event(chart(), "ApplyJob", "", 3)])));
    expect(new Date(SnapshotSource.open(path).now()).toISOString()).toBe(ago(3));
  });

  it("skips what is no object, and another project's HelmChart", async () => {
    const path = written("mixed.json", json(listOf([{}, chart({}, { apiVersion: "source.toolkit.fluxcd.io/v1" })])));
    expect([SnapshotSource.open(path).status().skipped, await outcomesAt(path)]).toEqual([1, []]);
  });
});

describe("refusals", () => {
  function sparse(name: string, size: number): string {
    truncateSync(written(name, name.endsWith(".gz") ? gzipSync("") : ""), size);
    return join(folder, name);
  }

  it.each([
    ["does not exist", () => join(folder, "absent")],
    ["has no objects.json", () => saved("other.tar.gz", new Map(["a", "b"].map((name) => [name, Buffer.from(name)])))],
    ["truncated", () => written("cut.tar.gz", writeTarGz(files).subarray(0, 100))],
    ["leaves the archive", () => written("escape.tar.gz", writeTarGz(new Map([...files, ["../a", Buffer.from("a")]])))],
    ["over the limit of 256 MiB", () => sparse("huge.tar.gz", SNAPSHOT_LIMITS.archiveBytes + 1)],
    ["over the limit of 192 MiB", () => sparse("huge.json", SNAPSHOT_LIMITS.jsonBytes + 1)],
    ["16 million values", () => written("dense.json", `[${"{},".repeat(SNAPSHOT_LIMITS.jsonValues / 2)}{}]`)],
    ["not valid JSON at line 2", () => written("cut.json", '{\n"items": [')],
    ["Nesting is deeper", () => written("deep.yaml", `a: ${"[".repeat(200)}`)],
    ["holds no Kubernetes objects", () => written("table.txt", "NAME  READY\nweb   1/1\n")],
    ["this Refloat reads up to", () => saved("newer", withInfo(`{"formatVersion":${FORMAT_VERSION + 1}}`))],
    [
      "this Refloat reads up to",
      () => saved("reshaped", withInfo(`{"formatVersion":${FORMAT_VERSION + 1},"kinds":{}}`)),
    ],
    ['wrong value at "kinds"', () => saved("wrong", withInfo('{"kinds":5}'))],
  ])("%s", (message, make) => {
    const path = make();
    expect(() => SnapshotSource.open(path)).toThrow(message);
  });
});
