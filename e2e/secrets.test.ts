import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  installPod,
  isInstalled,
  paths,
  releaseStatus,
  type Sandbox,
  startSandbox,
  waitFor,
  waitingReason,
} from "./sandbox";
import { runRefloat } from "./support/cli";
import { type Dashboard, startDashboard } from "./support/dashboard";
import { archive, holdsAtAnyLayer } from "../fixtures";
import { bundlesOf } from "./support/bundles";
import { manifestOf } from "./support/manifests";
import { appEntries, fillPath } from "./support/routes";

const MARK = "planted";
const CHARTS = ["valued", "filed", "linked", "mounted", "garbled", "failing", "formed", "generated"];

/** Each form holds another password, so that knowing one hides no other. */
const formsOf = (mark: string) => `extraEnv: |
  - name: DB_PASSWORD
    value: ${mark}-in-a-string
extraObjects:
  - {apiVersion: v1, kind: Secret, metadata: {name: formed-extra}, data: {motd: ${btoa(`${mark}-in-data`)}}}
files:
  users: "bob:$2y$10$${mark.padEnd(53, "a")}"
  rootpw: ${mark}-root
  dbpass: ${mark}-db
  SERVICE_KEY_name: ${mark}-service
  go: app:${mark}-go@tcp(db:3306)/app
  dotnet: Server=db;Uid=app;Pwd=${mark} dotnet;
  redis.conf: |
    port 6379
    requirepass ${mark}-redis
  app.xml: <db><password>${mark}-xml</password></db>
  bucket: readable-bucket
`;
const FORMED = archive("formed", {
  "templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: formed}
data: {{ merge (dict "env" .Values.extraEnv "list" (join "," .Values.users)) .Values.files | toJson }}
{{- range .Values.extraObjects }}
---
{{ toYaml . }}
{{- end }}
`,
});
/** Only its Secret holds the password, and the API server quotes the label that it refuses. */
const GENERATED = archive("generated", {
  "templates/all.yaml": `{{- $made := printf "%s-%s" (print "${MARK.slice(0, 3)}" "${MARK.slice(3)}") (randAlphaNum 8) }}
apiVersion: v1
kind: Secret
metadata: {name: generated}
stringData: {motd: "{{ $made }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: generated, labels: {a: "{{ $made }} !"}}
`,
});
const formed = (mark: string) => ({
  chartContent: FORMED,
  targetNamespace: "apps",
  valuesContent: formsOf(mark),
  set: { "users[0]": `${mark}-in-a-list` },
});

let sandbox: Sandbox;
let dashboard: Dashboard;

/** Quotes the leak where it is in the clear. */
function leaksIn(content: string | Buffer): string[] {
  if (!holdsAtAnyLayer(Buffer.from(content), MARK)) return [];
  return String(content).match(new RegExp(`.{0,60}${MARK}.{0,20}`, "g")) ?? ["under base64 or gzip"];
}

beforeAll(async () => {
  sandbox = await startSandbox();
  // A dump holds only the newest attempt's log, which has no error yet while that attempt runs.
  sandbox.node.holdRestarts();
  const { api, addChart, charts, deploy, kubectl } = sandbox;
  const web = { repo: charts.url, chart: "web", targetNamespace: "apps" };
  await api.create("/api/v1/namespaces/kube-system/secrets", {
    metadata: { name: "extra" },
    stringData: { "values.yaml": `message: ${MARK}-in-a-secret\n` },
  });

  const valuesContent = `# old password: ${MARK}-in-a-comment\nauth:\n  password: ${MARK}-in-values\npodAnnotations:\n  db: postgres://app:${MARK}-in-a-dsn@db/app\n`;
  await kubectl(["apply", "-f", "-"], manifestOf("HelmChart", "valued", { ...web, valuesContent }));
  await deploy.write(
    "filed.yaml",
    manifestOf("HelmChart", "filed", {
      ...web,
      set: { "auth.password": `${MARK}-in-set`, message: `${MARK} in, set` },
    }),
  );
  await deploy.write(
    "filed-config.yaml",
    manifestOf("HelmChartConfig", "filed", { values: { podAnnotations: { apiKey: `${MARK}-in-a-config` } } }),
  );
  await addChart("linked", { ...web, repo: charts.privateUrl.replace("://", `://bot:${MARK}-in-a-url@`) });
  await addChart("mounted", { ...web, valuesSecrets: [{ name: "extra", keys: ["values.yaml"] }] });
  await addChart("garbled", { ...web, valuesContent: `auth:\n  password: "${MARK}-unclosed\n` });
  await addChart("failing", { ...web, failurePolicy: "abort", set: { "auth.password": `${MARK}-first` } });

  await addChart("formed", formed(MARK));
  await addChart("generated", { chartContent: GENERATED, targetNamespace: "apps", failurePolicy: "abort" });

  for (const name of ["valued", "filed", "mounted", "failing", "formed"])
    await waitFor(name, () => isInstalled(api, name));
  await api.patch(paths.helmCharts("kube-system", "failing"), {
    spec: { set: { "auth.password": `${MARK}-second`, component: `${MARK}-in-an-error` } },
  });
  await api.patch(paths.helmCharts("kube-system", "formed"), { spec: formed(`${MARK}2`) });
  await waitFor("a second revision", () => api.get("/api/v1/namespaces/apps/secrets/sh.helm.release.v1.formed.v2"));
  await waitFor("formed", () => isInstalled(api, "formed"));
  await waitFor("a failed release", async () => (await releaseStatus(api, "failing")) === "failed");
  for (const name of ["linked", "garbled", "failing", "generated"])
    await waitFor(name, async () => (await waitingReason(api, name)) === "CrashLoopBackOff");
  dashboard = await startDashboard(["--kubeconfig", sandbox.kubeconfig]);
});

afterAll(async () => {
  await dashboard?.stop();
  await sandbox?.stop();
});

test("the search does find the passwords where they are: in logs, release records and the opened editor", async () => {
  const pod = (await installPod(sandbox.api, "valued"))?.metadata.name ?? "";
  expect(leaksIn((await sandbox.kubectl(["logs", "-n", "kube-system", pod])).stdout)).not.toEqual([]);
  expect(
    leaksIn((await sandbox.kubectl(["get", "secrets", "-n", "apps", "-l", "owner=helm", "-o", "json"])).stdout),
  ).not.toEqual([]);
  expect(leaksIn(await (await dashboard.fetch("/api/editor?name=valued")).text())).not.toEqual([]);
});

const READABLE = appEntries().flatMap(({ path, methods }) =>
  methods.includes("GET") && path !== "/api/events" ? path : [],
);

test.each(READABLE)("%s shows no password", async (path) => {
  const subjects = path.includes("[name]")
    ? [...CHARTS.map((name) => ["HelmChart", name]), ["HelmChartConfig", "filed"], ["Addon", "filed"]]
    : [["", ""]];
  const statuses = [];
  for (const [kind, name] of subjects) {
    const pod = path.endsWith("/log") ? (await installPod(sandbox.api, name))?.metadata.name : "";
    const response = await dashboard.fetch(`${fillPath(path, kind, name)}?pod=${pod}&from=1&to=2`);
    statuses.push(response.status);
    expect(leaksIn(Buffer.from(await response.arrayBuffer()))).toEqual([]);
  }
  // That editor holds a file's real text, and opens only with --server-files.
  expect(statuses).toContain(path === "/api/editor/file" ? 403 : 200);
});

test("the event stream shows no password", async () => {
  const stream = (await dashboard.fetch("/api/events")).body.pipeThrough(new TextDecoderStream());
  await sandbox.addChart("streamed", { chart: "web", repo: `oci://bot:${MARK}-streamed@registry.example.test` });
  let text = "";
  for await (const chunk of stream) if ((text += chunk).includes("repo-invalid")) break;
  expect(leaksIn(text)).toEqual([]);
  await sandbox.api.delete(paths.helmCharts("kube-system", "streamed"));
  await waitFor("it to go", async () => !(await sandbox.api.get(paths.helmCharts("kube-system", "streamed"))));
});

test("previews, commands and the server's log show no password", async () => {
  const cluster = ["--kubeconfig", sandbox.kubeconfig];
  const outputs = [];
  for (const args of [
    ["check"],
    ["check", "--json"],
    ["fix", "failing"],
    ["fix", "failing", "--json"],
    ["fix", "linked", "--answer", "username=u", "--answer", `password=${MARK}-typed`],
  ]) {
    const { stdout, stderr } = await runRefloat([...args, ...cluster]);
    expect(stdout).toMatch(/failing|linked/);
    outputs.push(stdout, stderr);
  }
  for (const name of CHARTS) {
    const intent = { type: "chart", chart: { namespace: "kube-system", name }, action: "keep-release" };
    const response = await dashboard.fetch("/api/preview", { body: { intent } });
    expect(response.status).toBe(200);
    outputs.push(await response.text());
  }
  expect(leaksIn([...outputs, dashboard.log()].join("\n"))).toEqual([]);
});

test("a finding quotes Helm's error without the generated password in it", async () => {
  const record = await sandbox.kubectl(["get", "secrets", "-n", "apps", "-l", "name=generated", "-o", "json"]);
  expect(leaksIn(record.stdout)).not.toEqual([]);
  const { subjects } = JSON.parse((await runRefloat(["check", "--json", "--kubeconfig", sandbox.kubeconfig])).stdout);
  expect(subjects.find(({ name }) => name === "generated").findings[0].evidence[0].text).toContain('"******** !"');
});

test("what shows a draft or a file masks each form, and leaves the rest readable", async () => {
  const theirs = (await (await dashboard.fetch("/api/editor?name=formed")).json()).text;
  const text = theirs.replaceAll(`${MARK}2`, `${MARK}3`).replace(btoa(`${MARK}2-in-data`), btoa(`${MARK}3-in-data`));
  const file = join(sandbox.dir, "formed.yaml");
  writeFileSync(file, text);
  const posted = async (path: string, body: object) => (await dashboard.fetch(path, { body })).text();
  const printed = async (...args: string[]) => (await runRefloat([...args, "--kubeconfig", sandbox.kubeconfig])).stdout;
  for (const output of [
    await posted("/api/editor/compare", { theirs, mine: text }),
    await posted("/api/editor/values", { text }),
    await posted("/api/preview", { intent: { type: "edit", text, base: theirs } }),
    await printed("apply", file),
    await printed("values", "kube-system/formed"),
  ]) {
    expect(leaksIn(output)).toEqual([]);
    expect(output).toContain("readable-bucket");
  }
  expect(await printed("logs", "kube-system/formed")).toContain("'users[0]=********'");

  // lint quotes each line that has a fault, and here the chart ignores every key.
  const ignoring = archive("formed", { "templates/a.yaml": "{{ .Values.files.other }}" });
  writeFileSync(file, manifestOf("HelmChart", "formed", { ...formed(MARK), chartContent: ignoring }));
  const linted = (await runRefloat(["lint", file])).stdout;
  expect(linted).toContain("The chart ignores files.dotnet.");
  expect(leaksIn(linted)).toEqual([]);
});

test.each(["saved.tar.gz", "saved"])(
  "a snapshot in %s holds no password, and gives the live cluster's verdicts",
  async (name) => {
    const out = join(sandbox.dir, name);
    const verdictsOf = async (...source: string[]) => {
      const { subjects } = JSON.parse((await runRefloat(["check", "--json", "--reinstall-risk", ...source])).stdout);
      return subjects.map(({ kind, name, state, findings }) => [
        kind,
        name,
        state,
        findings.map(({ code, blockedBy }) => [code, blockedBy]),
      ]);
    };
    expect((await runRefloat(["snapshot", out, "--kubeconfig", sandbox.kubeconfig])).code).toBe(0);
    expect(leaksIn(readFileSync(name.endsWith(".gz") ? out : join(out, "objects.json")))).toEqual([]);
    const live = await verdictsOf("--kubeconfig", sandbox.kubeconfig);
    expect(live.filter(([, , state]) => state === "stuck")).toHaveLength(4);
    expect(await verdictsOf("--snapshot", out)).toEqual(live);
  },
);

test("what other collectors save of the cluster gives its causes, raises no false alarm, and shows no password", async () => {
  const chartsIn = (json: string) =>
    Object.fromEntries(
      JSON.parse(json)
        .subjects.filter(({ kind }) => kind === "HelmChart")
        .map(({ name, state, findings }) => [name, state === "stuck" ? findings[0].code : state]),
    );
  const live = chartsIn((await runRefloat(["check", "--json", "--kubeconfig", sandbox.kubeconfig])).stdout);
  const crashed = expect.stringMatching(/^(helm-failed|resource-invalid)$/);
  for (const { path, isInferred } of await bundlesOf(sandbox)) {
    const { stdout } = await runRefloat(["check", "--json", "--snapshot", path]);
    expect(chartsIn(stdout), path).toEqual({
      ...Object.fromEntries(Object.keys(live).map((name) => [name, "unknown"])),
      linked: live.linked,
      garbled: live.garbled,
      // Under abort, the cause is left only in the release record once the first attempt's log has gone.
      failing: crashed,
      generated: crashed,
    });
    expect(stdout.includes("is inferred from the pod"), path).toBe(isInferred);
    expect(leaksIn(stdout), path).toEqual([]);
  }
});
