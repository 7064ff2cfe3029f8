import { startFaultProxy } from "@/e2e/faults/proxy";
import { type ControlPlane, paths, startControlPlane, waitFor } from "@/e2e/sandbox";
import { type ChartRepository, startChartRepository } from "@/e2e/sandbox/charts";
import { listen, LOOPBACK } from "@/e2e/sandbox/support/ports";
import { toYaml } from "@/lib/yaml/write";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { create } from "tar";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { APP, APP_FILES, chartOf, crdOf, settingsOf } from "./charts";
import { Rig } from "./rig";

/** A chart is someone else's program. Every file and address that these charts aim at is made here. */

let plane: ControlPlane;
let rig: Rig;
let charts: ChartRepository;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  charts = await startChartRepository(join(plane.dir, "charts"));
  rig = new Rig(plane);
});

afterEach(() => void vi.unstubAllEnvs());

afterAll(async () => {
  rig?.inspector.close();
  await charts?.stop();
  await plane?.stop();
});

const shown = (value) => JSON.stringify(value);
const secret = (name, stringData, namespace = "kube-system") =>
  plane.api.create(paths.secrets(namespace), { metadata: { name }, stringData });

/** A Helm that first notes its process, arguments and environment. */
function watchedHelm(name: string) {
  const [helm, notes] = [join(plane.dir, name), join(plane.dir, `${name}.notes`)];
  writeFileSync(helm, `#!/bin/sh\n{ echo "pid $$ $*"; env; } >> '${notes}'\nexec '${rig.helmOf(4)}' "$@"\n`, {
    mode: 0o700,
  });
  const read = () => (existsSync(notes) ? readFileSync(notes, "utf8") : "");
  const pids = () => [...read().matchAll(/^pid (\d+) (?:install|upgrade)/gm)].map(([, pid]) => Number(pid));
  return { helm, read, pids };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const ENDLESS = chartOf({
  "loop.yaml": "{{ range until 9999 }}{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}{{ end }}",
});

describe.each([3, 4] as const)("under Helm %i, a chart", (major) => {
  const settings = () => ({ helm: rig.helmOf(major) });

  test("reads no local file, through its schema, a link or .Files", async () => {
    const file = join(plane.dir, "private.json");
    writeFileSync(file, '{"required":["local-file-content"]}');
    const folder = join(plane.dir, `linked-${major}`);
    mkdirSync(join(folder, "app/templates"), { recursive: true });
    writeFileSync(join(folder, "app/Chart.yaml"), toYaml({ apiVersion: "v2", name: "app", version: "1.0.0" }));
    writeFileSync(join(folder, "app/values.schema.json"), shown({ $ref: `file://${file}` }));
    const reads = ["link", file, "../../private.json"].map(
      (path, i) => `read${i}: {{ .Files.Get ${shown(path)} | quote }}`,
    );
    writeFileSync(join(folder, "app/templates/settings.yaml"), settingsOf(...reads));
    symlinkSync(file, join(folder, "app/link"));
    const archive = Buffer.from(await create({ gzip: true, cwd: folder }, ["app"]).concat());
    const chart = await rig.add(`files-${major}`, archive, major);
    const rehearsal = await chart.rehearse(undefined, settings());
    expect(rehearsal).toMatchObject({ status: "passes", unchecked: [expect.stringContaining("refers to a file")] });
    expect(shown(rehearsal)).not.toContain("local-file-content");
    // Helm by itself does read it.
    expect(await chart.run("install", {}, "--dry-run=client")).toContain("local-file-content");
  });

  test("reaches no address, through its schema, a dependency or a name", async () => {
    const calls: string[] = [];
    const trap = await listen(createServer(({ url = "" }, response) => (calls.push(url), response.end("{}"))));
    const address = `http://${LOOPBACK}:${trap.port}`;
    try {
      const files = {
        "values.schema.json": shown({ $ref: `${address}/schema.json` }),
        "settings.yaml": settingsOf('address: "at {{ getHostByName "localhost" }}."'),
      };
      const chart = await rig.add(`calls-${major}`, chartOf(files), major);
      expect(shown((await chart.rehearse(undefined, settings())).changes)).toContain("address: at .");
      const dependencies = [{ name: "db", version: "1.0.0", repository: address }];
      const needy = chartOf({
        "Chart.yaml": toYaml({ apiVersion: "v2", name: "app", version: "1.0.0", dependencies }),
      });
      const fetching = { ...settings(), fetchCharts: true };
      expect((await chart.rehearse({ chartContent: needy.toString("base64") }, fetching)).status).toBe("fails");
      const remote = await chart.rehearse({ chartContent: null, repo: address, chart: "app" }, settings());
      expect(remote).toMatchObject({ status: "skipped", needsChart: true });
      expect(calls).toEqual([]);
      await chart.run("install", {}, "--dry-run=client");
      expect(calls).toContain("/schema.json");
    } finally {
      await trap.close();
    }
  });

  test("changes nothing: all that a rehearsal sends is a read or a dry run", async () => {
    const proxy = await startFaultProxy(plane);
    const watched = new Rig(plane, proxy.kubeconfig);
    try {
      const archive = chartOf({ ...APP_FILES, "crds/widget.yaml": toYaml(crdOf(`w${major}.example.test`)) });
      const chart = await watched.add(`writes-${major}`, archive, major);
      expect((await chart.rehearse(undefined, settings())).changes).toHaveLength(5);
      expect(await chart.run("install")).toBe("");
      expect((await chart.rehearse({ values: { claim: false, replicas: 2 } }, settings())).changes).toHaveLength(2);
      const writes = proxy.seen.filter(({ method }) => method !== "GET");
      expect(new Set(writes.map(({ method }) => method))).toEqual(new Set(["POST", "PATCH", "DELETE"]));
      expect(writes.filter(({ url }) => url.searchParams.get("dryRun") !== "All").map(({ url }) => url.href)).toEqual(
        [],
      );
    } finally {
      watched.inspector.close();
      await proxy.close();
    }
  });
});

describe("limits", () => {
  test.each([
    ["time", ENDLESS, { time: 1500 }, /ran for more than 1.5 seconds/],
    [
      "memory",
      chartOf({ "big.yaml": '{{ $s := "x" }}{{ range until 31 }}{{ $s = print $s $s }}{{ end }}' }),
      { memory: 2 ** 28 },
      /more than 256 MiB of memory/,
    ],
    ["output", chartOf({ "NOTES.txt": '{{ repeat 3000000 "x" }}' }), { output: 2 ** 20 }, /printed more than 1 MiB/],
  ])(
    "a chart that passes the limit on %s is stopped, and leaves nothing behind",
    async (name, archive, limits, reason) => {
      const { helm, pids } = watchedHelm(`helm-${name}`);
      const temporary = join(plane.dir, `tmp-${name}`);
      mkdirSync(temporary);
      vi.stubEnv("TMPDIR", temporary);
      const rehearsal = await (await rig.add(name, archive, 4)).rehearse(undefined, { helm, limits });
      expect(rehearsal).toMatchObject({ status: "skipped", summary: expect.stringMatching(reason) });
      expect(pids()).toHaveLength(1);
      await waitFor("Helm to be gone", () => !pids().some(isAlive));
      expect(readdirSync(temporary)).toEqual([]);
    },
  );

  test("a schema that never ends is given up", async () => {
    const refer = (level) => ({ $ref: `#/definitions/d${level}` });
    const levels = Array.from({ length: 60 }, (_, level) => [
      `d${level}`,
      { allOf: [refer(level + 1), refer(level + 1)] },
    ]);
    const schema = { ...refer(0), definitions: { ...Object.fromEntries(levels), d60: { type: "object" } } };
    const chart = await rig.add("schema", chartOf({ ...APP_FILES, "values.schema.json": shown(schema) }), 4);
    expect((await chart.rehearse()).unchecked).toEqual([expect.stringContaining("schema")]);
  });

  test("two Helms run at once, and those of a review that was closed are ended", async () => {
    const { helm, pids } = watchedHelm("helm-crowd");
    const chart = await rig.add("crowd", ENDLESS, 4);
    await (await rig.add("warm", APP, 4)).rehearse(undefined, { helm });
    const stopper = new AbortController();
    let rendering = 0;
    const onProgress = (text) => (rendering += Number(text.includes("Rendering")));
    const all = Promise.allSettled(
      [1, 2, 3, 4].map(() => chart.rehearse(undefined, { helm, signal: stopper.signal, onProgress })),
    );
    await waitFor("all four to want Helm", () => rendering === 4 && pids().length >= 3);
    stopper.abort();
    expect((await all).map(({ status }) => status)).toEqual(Array(4).fill("rejected"));
    expect(pids()).toHaveLength(3);
    await waitFor("Helm to be gone", () => !pids().some(isAlive));
  });

  test("Helm gets no value, login or setting of the user's in its arguments or environment", async () => {
    const { helm, read } = watchedHelm("helm-args");
    vi.stubEnv("HELM_PLUGINS", "users-own-setting");
    await secret("repo-login", { username: charts.username, password: charts.password });
    const values = { values: { note: "planted-value" }, set: { pin: 48_151_623, word: "planted-setting" } };
    const chart = await rig.add("args", APP, 4, {
      repo: charts.privateUrl,
      chart: "web",
      authSecret: { name: "repo-login" },
      ...values,
    });
    expect((await chart.rehearse(undefined, { helm, fetchCharts: true })).status).toBe("passes");
    expect(read()).toMatch(/^pid \d+ pull.*^pid \d+ install/ms);
    for (const text of [
      "planted",
      "48151623",
      charts.password,
      plane.adminToken,
      plane.kubeconfig,
      "users-own-setting",
    ])
      expect(read()).not.toContain(text);
  });

  test("a script that points Helm at the cluster cannot turn a rehearsal into a run", async () => {
    const helm = join(plane.dir, "helm-wrapped");
    const settings = `KUBECONFIG='${plane.kubeconfig}' HELM_KUBECONTEXT=sandbox HELM_KUBEAPISERVER='${plane.server}'`;
    const script = `#!/bin/sh\n${settings} exec '${rig.helmOf(4)}' --kubeconfig '${plane.kubeconfig}' "$@"\n`;
    writeFileSync(helm, script, { mode: 0o700 });
    expect((await (await rig.add("wrapped", APP, 4)).rehearse(undefined, { helm })).changes).toHaveLength(4);
    expect(await plane.api.list(paths.secrets("wrapped"))).toEqual([]);
  });

  test("a Helm that is missing, or is none, skips the rehearsal and says how to get one", async () => {
    const chart = await rig.add("none", APP, 4);
    for (const [helm, reason] of [
      [join(plane.dir, "absent"), "was not found"],
      ["true", "does not answer as Helm does"],
    ]) {
      expect(await chart.rehearse(undefined, { helm })).toMatchObject({
        status: "skipped",
        summary: expect.stringContaining(reason),
        cure: expect.stringContaining("--helm"),
      });
    }
  });
});

describe("secrets", () => {
  const PLANTED = ["Pl4nted-by-key", "Pl4nted-in-set", "Pl4nted-in-secret", "Pl4nted-looked-up", "Pl4nted-rotated"];
  const leaksIn = (value) =>
    PLANTED.filter((text) => [text, btoa(text).slice(0, -4)].some((form) => shown(value).includes(form)));
  const found = '(lookup "v1" "Secret" "default" "elsewhere").data.plain | b64dec';
  const all = `{{ list .Values.auth.password .Values.apiToken .Values.harmless (${found}) | join " " | quote }}`;
  const archive = chartOf({
    "settings.yaml": settingsOf(`copied: ${all}`, "round: {{ quote .Values.round }}"),
    "secret.yaml": `apiVersion: v1\nkind: Secret\nmetadata: {name: own}\nstringData: {all: ${all} }`,
    "stop.yaml": `{{ if .Values.stop }}{{ fail (${all.slice(2, -2)}) }}{{ end }}`,
    "label.yaml": `{{ if .Values.label }}apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bad, labels: {a: ${all} }}{{ end }}`,
  });

  test("none shows in a diff or an error, wherever the chart copies it", async () => {
    await secret("elsewhere", { plain: PLANTED[3] }, "default");
    await secret("more-values", { "values.yaml": `harmless: ${PLANTED[2]}` });
    const valuesSecrets = [{ name: "more-values", keys: ["values.yaml"] }];
    const chart = await rig.add("leaky", archive, 4, {
      values: { auth: { password: PLANTED[0] } },
      set: { apiToken: PLANTED[1] },
      valuesSecrets,
    });
    const first = await chart.outcome();
    expect(shown(first.rehearsal.changes)).toContain("copied: ");
    expect(await chart.run("install", {}, `--set=harmless=${PLANTED[2]}`)).toBe("");
    const rotated = await chart.outcome({ values: { auth: { password: PLANTED[4] } } });
    expect(rotated.rehearsal.changes.map(({ kind }) => kind).sort()).toEqual(["ConfigMap", "Secret"]);
    const [stopped, refused] = [
      await chart.outcome({ values: { stop: true } }),
      await chart.outcome({ values: { label: true } }),
    ];
    expect([stopped, refused].map(({ rehearsal }) => rehearsal.failures[0].code)).toEqual([
      "template-error",
      "resource-invalid",
    ]);
    expect([first, rotated, stopped, refused].flatMap(leaksIn)).toEqual([]);
  });

  test("a chart looks up only what the user may read, and what the user may not try is unchecked", async () => {
    const rules = [
      { apiGroups: ["helm.cattle.io"], resources: ["*"], verbs: ["*"] },
      { apiGroups: ["", "batch"], resources: ["pods", "jobs"], verbs: ["get", "list", "watch"] },
    ];
    const own = {
      namespace: "limited",
      rules: [{ apiGroups: [""], resources: ["secrets", "configmaps"], verbs: ["*"] }],
    };
    await secret("hidden", { plain: "Pl4nted-out-of-reach" }, "default");
    const peek = settingsOf('seen: {{ lookup "v1" "Secret" "default" "hidden" | len | quote }}');
    await rig.add("limited", chartOf({ ...APP_FILES, "peek.yaml": peek }), 4);
    const user = new Rig(plane, (await plane.createUser("limited", [{ rules }, own])).kubeconfig);
    try {
      const rehearsal = await user.open("limited", APP, 4).rehearse();
      expect(rehearsal.status).toBe("passes");
      expect(shown(rehearsal.changes)).toContain(String.raw`seen: \"0\"`);
      expect(rehearsal.unchecked).toEqual([
        expect.stringMatching(
          /PersistentVolumeClaim limited\/data, Service limited\/app and Deployment limited\/app: You may not/,
        ),
        expect.stringContaining("You may not read /api/v1/namespaces/default/secrets/hidden"),
      ]);
    } finally {
      user.inspector.close();
    }
  });
});

describe("where the chart comes from", () => {
  const web = () => ({ repo: charts.url, chart: "web", version: "1.0.0" });

  test("the record serves for the version that it holds, and a given archive for another", async () => {
    const chart = await rig.add("stored", charts.archive("web", "1.0.0"), 4, web());
    expect(await chart.run("install")).toBe("");
    expect(await chart.rehearse()).toMatchObject({
      status: "passes",
      changes: [],
      unchecked: [],
      basis: expect.stringContaining("record of revision 1"),
    });
    const newer = { version: "1.1.0" };
    expect(await chart.rehearse(newer)).toMatchObject({ status: "skipped", needsChart: true });
    const given = (archive) => chart.rehearse(newer, {}, { chartArchive: archive.toString("base64") });
    expect((await given(charts.archive("web", "1.1.0"))).basis).toContain("web 1.1.0, from the archive that you gave");
    expect((await given(chart.archive)).summary).toContain("holds web 1.0.0, but the HelmChart asks for web 1.1.0");
    expect(await given(Buffer.from("<html>"))).toMatchObject({
      needsChart: true,
      summary: expect.stringContaining("not a gzip archive"),
    });
    await plane.api.patch(paths.helmCharts("kube-system", "stored"), { spec: { version: null } });
    expect((await chart.rehearse()).unchecked).toEqual([expect.stringContaining("may fetch a newer chart than 1.0.0")]);
  });

  test("half a chart is never rendered", async () => {
    const archive = chartOf({
      ...APP_FILES,
      "charts/db-1.0.0.tgz": chartOf({ "a.yaml": settingsOf("a: b") }, { name: "db" }),
    });
    const chart = await rig.add("halved", archive, 4, { ...web(), chart: "app" });
    expect(await chart.run("install")).toBe("");
    expect(await chart.rehearse()).toMatchObject({
      status: "skipped",
      summary: expect.stringContaining("subcharts (db)"),
      needsChart: true,
    });
  });

  test("k3s's static folder is read through the API server", async () => {
    const proxy = await startFaultProxy(plane);
    proxy.fault = ({ url, response }) =>
      url.pathname === "/static/charts/app-1.0.0+up1.tgz" && Boolean(response.end(APP));
    const k3s = new Rig(plane, proxy.kubeconfig);
    try {
      const chart = await k3s.add("static", APP, 4, {
        chart: "https://%{KUBERNETES_API}%/static/charts/app-1.0.0+up1.tgz",
      });
      expect((await chart.rehearse()).basis).toContain("from the server's static folder");
      expect((await chart.rehearse({ chart: "https://%{KUBERNETES_API}%/static/../version" })).status).toBe("skipped");
      expect(proxy.seen.filter(({ url }) => url.pathname.startsWith("/static"))).toHaveLength(1);
    } finally {
      k3s.inspector.close();
      await proxy.close();
    }
  });

  test.each([3, 4] as const)("with leave, Helm %i fetches from a repository, a URL and a registry", async (major) => {
    const chart = await rig.add(`fetched-${major}`, APP, major, web());
    const fetched = (spec) => chart.rehearse(spec, { helm: rig.helmOf(major), fetchCharts: true });
    const auths = { [new URL(charts.privateUrl).host]: { auth: btoa(`${charts.username}:${charts.password}`) } };
    await secret(`registry-${major}`, { ".dockerconfigjson": shown({ auths }) });
    const oci = {
      repo: null,
      chart: `${charts.privateOciUrl}/web`,
      plainHTTP: true,
      dockerRegistrySecret: { name: `registry-${major}` },
    };
    const results = [
      await fetched({ repo: charts.tlsUrl, repoCA: charts.caPem, version: null }),
      await fetched({ repo: null, version: null, chart: `${charts.url}/web-1.0.0.tgz` }),
      await fetched(oci),
    ];
    expect(results.map(({ basis, summary }) => basis?.split(", rendered")[0] ?? summary)).toEqual([
      "web 1.1.0, from its repository",
      "web 1.0.0, from its repository",
      "web 1.0.0, from its registry",
    ]);
    expect((await fetched({ version: "9.9.9" })).failures).toMatchObject([
      { code: "version-not-found", failsRelease: false },
    ]);
    expect(await fetched({ repo: charts.privateUrl })).toMatchObject({
      status: "skipped",
      summary: expect.stringMatching(/from here.*401/),
    });
  });
});
