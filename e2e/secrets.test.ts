import { readFileSync } from "node:fs";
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
import { holdsAtAnyLayer } from "./support/diagnose/layers";
import { manifestOf } from "./support/manifests";
import { appEntries, fillPath } from "./support/routes";

const MARK = "planted";
const CHARTS = ["valued", "filed", "linked", "mounted", "garbled", "failing"];

let sandbox: Sandbox;
let dashboard: Dashboard;

/** Quotes the leak where it is in the clear. */
function leaksIn(content: string | Buffer): string[] {
  if (!holdsAtAnyLayer(Buffer.from(content), MARK)) return [];
  return String(content).match(new RegExp(`.{0,60}${MARK}.{0,20}`, "g")) ?? ["under base64 or gzip"];
}

beforeAll(async () => {
  sandbox = await startSandbox();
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

  for (const name of ["valued", "filed", "mounted", "failing"]) await waitFor(name, () => isInstalled(api, name));
  await api.patch(paths.helmCharts("kube-system", "failing"), {
    spec: { set: { "auth.password": `${MARK}-second`, component: `${MARK}-in-an-error` } },
  });
  await waitFor("a failed release", async () => (await releaseStatus(api, "failing")) === "failed");
  for (const name of ["linked", "garbled", "failing"])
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
  expect(statuses).toContain(200);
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
    expect(live.filter(([, , state]) => state === "stuck")).toHaveLength(3);
    expect(await verdictsOf("--snapshot", out)).toEqual(live);
  },
);
