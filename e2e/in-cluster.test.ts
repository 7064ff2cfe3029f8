import { isInstalled, paths, type Pod, type Sandbox, startSandbox, waitFor } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { type Dashboard, startDashboard } from "@/e2e/support/dashboard";
import type { Applied } from "@/lib/change/apply";
import type { Preview } from "@/lib/change/preview";
import type { Overview } from "@/lib/server/overview-cache";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";

const deployPath = (path: string): string => fileURLToPath(new URL(`../deploy/${path}`, import.meta.url));
const PATIENCE = { timeout: 60_000, interval: 100 };

let sandbox: Sandbox;
let pod: Pod["spec"] & { automountServiceAccountToken?: boolean };
let first: Dashboard;
let second: Dashboard;
let viewer: string;
let editor: string;

async function userWith(name: string, role: string, namespace?: string): Promise<string> {
  const { token } = await sandbox.createUser(name);
  const binding = namespace ? ["-n", namespace, "create", "rolebinding"] : ["create", "clusterrolebinding"];
  await sandbox.kubectl([...binding, name, `--clusterrole=refloat-${role}`, `--serviceaccount=default:${name}`]);
  const canI = [
    "auth",
    "can-i",
    "list",
    "jobs",
    "-n",
    namespace ?? "apps",
    `--as=system:serviceaccount:default:${name}`,
  ];
  await waitFor(`the rights of ${name}`, async () => (await sandbox.kubectl(canI)).code === 0);
  return token;
}

/** Runs the chart's own arguments, but on loopback and with the CA where this machine has it. */
function startReplica(): Promise<Dashboard> {
  const caFile = join(sandbox.dir, "projected-ca.crt");
  writeFileSync(caFile, sandbox.caPem);
  const args = (pod.containers[0]?.args ?? []).filter((arg) => !/^(serve$|--(host|port|ca-file)=)/.test(arg));
  const { hostname, port } = new URL(sandbox.server);
  const env = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  return startDashboard([...args, "--host=127.0.0.1", `--ca-file=${caFile}`], { env });
}

function call(token: string, path: string, body?: object, replica = first): Promise<Response> {
  return replica.fetch(path, { body, headers: { Authorization: `Bearer ${token}` } });
}

async function statesFor(token: string): Promise<Record<string, string>> {
  const { subjects } = (await (await call(token, "/api/subjects")).json()) as Overview;
  return Object.fromEntries(subjects.map(({ name, state, code }) => [name, code ?? state]));
}

beforeAll(async () => {
  sandbox = await startSandbox();
  const web = { repo: sandbox.charts.url, chart: "web", targetNamespace: "apps" };
  await sandbox.addChart("shop", web);
  await sandbox.addChart("reports", { ...web, targetNamespace: "reports" });
  const install = ["install", "refloat", deployPath("chart"), "-n", "refloat", "--create-namespace"];
  const ingress = "ingress.host=refloat.example.test,ingress.tlsSecretName=tls";
  const { code, stderr } = await sandbox.helm([...install, "--set", `replicas=2,${ingress}`]);
  if (code !== 0) throw new Error(stderr);
  pod = (await waitFor("a pod", async () => (await sandbox.api.list<Pod>(paths.pods("refloat")))[0])).spec;
  [first, second, viewer, editor] = await Promise.all([
    startReplica(),
    startReplica(),
    userWith("viewer", "viewer"),
    userWith("editor", "editor"),
  ]);
});

afterAll(async () => {
  await Promise.all([first?.stop(), second?.stop()]);
  await sandbox?.stop();
});

describe("the chart", () => {
  it("makes pods with no token and no rights, and with the CA where the command looks", async () => {
    const [container] = pod.containers;
    expect(pod.volumes).toMatchObject([
      { emptyDir: { medium: "Memory" } },
      { projected: { sources: [{ configMap: { name: "kube-root-ca.crt" } }] } },
    ]);
    expect(container?.args).toContain(`--ca-file=${container?.volumeMounts?.[0]?.mountPath}/ca.crt`);
    const rights = (account: string): Promise<unknown> =>
      sandbox.kubectl(["auth", "can-i", "--list", "-n", "refloat", `--as=system:serviceaccount:refloat:${account}`]);
    expect(await rights(pod.serviceAccountName ?? "")).toEqual(await rights("nobody"));
  });

  it("meets the restricted Pod Security Standard, with a read-only root", async () => {
    const label = [
      "label",
      "--dry-run=server",
      "namespace",
      "refloat",
      "pod-security.kubernetes.io/enforce=restricted",
    ];
    expect(await sandbox.kubectl(label)).toMatchObject({ code: 0, stderr: "" });
    expect(pod.containers[0]?.securityContext).toMatchObject({ readOnlyRootFilesystem: true });
  });

  it("refuses an Ingress without TLS", async () => {
    const { stderr } = await sandbox.helm(["template", deployPath("chart"), "--set", "ingress.host=a.example.test"]);
    expect(stderr).toContain("tlsSecretName is required");
  });

  it("has a manifest that passes lint and names its version", async () => {
    const { code, stdout } = await runRefloat(["lint", "--json", deployPath("helmchart.yaml")]);
    expect([code, JSON.parse(stdout).problems]).toEqual([0, []]);
    const { version } = parse(readFileSync(deployPath("chart/Chart.yaml"), "utf8")) as { version: string };
    expect(readFileSync(deployPath("helmchart.yaml"), "utf8")).toContain(`refloat-${version}.tgz`);
  });
});

describe("identity", () => {
  it.each(["/api/subjects", "/api/events", "/api/snapshot", "/metrics"])("gives %s to no stranger", async (path) => {
    const answers = [await fetch(first.origin + path), await call("not-a-token", path)];
    expect(answers.map(({ status }) => status)).toEqual([401, 401]);
  });

  it("leads a stranger to the sign-in page, and answers probes", async () => {
    expect((await fetch(first.origin)).url).toBe(`${first.origin}/sign-in`);
    expect((await fetch(`${first.origin}/healthz`)).status).toBe(200);
  });

  it("takes a token from a proxy, or from the cookie that signing in at any replica sets", async () => {
    const statusWith = async (headers: Record<string, string>): Promise<number> =>
      (await fetch(`${second.origin}/api/subjects`, { headers })).status;
    const signIn = (token: string): Promise<Response> =>
      fetch(`${first.origin}/api/session`, {
        method: "POST",
        headers: { Origin: first.origin, "Content-Type": "application/json" },
        body: JSON.stringify({ token }),
      });
    expect(await statusWith({ "X-Forwarded-Access-Token": viewer })).toBe(200);
    expect((await signIn("not-a-token")).status).toBe(401);
    const cookie = (await signIn(viewer)).headers.get("set-cookie") ?? "";
    expect(cookie).toContain("HttpOnly");
    // A cookie is named after the port, which replicas share in a cluster and cannot here.
    const renamed = cookie.replace(new URL(first.origin).port, new URL(second.origin).port);
    expect(await statusWith({ Cookie: renamed.split(";")[0] ?? "" })).toBe(200);
  });

  it("keeps each user's data from the other", async () => {
    const tokens: string[] = [];
    for (const team of ["red", "blue"]) {
      await sandbox.api.create(paths.namespaces, { metadata: { name: team } });
      await sandbox.addChart(`${team}-chart`, {}, { namespace: team });
      await sandbox.kubectl(["-n", team, "create", "serviceaccount", "member"]);
      await sandbox.kubectl([
        "-n",
        team,
        "create",
        "rolebinding",
        "member",
        "--clusterrole=refloat-viewer",
        `--serviceaccount=${team}:member`,
      ]);
      tokens.push((await sandbox.kubectl(["-n", team, "create", "token", "member"])).stdout.trim());
    }
    const [red = "", blue = ""] = tokens;
    await expect.poll(() => statesFor(viewer), PATIENCE).toHaveProperty("blue-chart");
    expect([Object.keys(await statesFor(red)), Object.keys(await statesFor(blue))]).toEqual([
      ["red-chart"],
      ["blue-chart"],
    ]);
    for (const view of ["", "/yaml", "/values", "/history", "/logs"]) {
      const path = `/api/subjects/HelmChart/blue/blue-chart${view}`;
      expect([path, (await call(blue, path)).ok, (await call(red, path)).ok]).toEqual([path, true, false]);
    }
  });

  it("shows nothing more to a token that is no longer valid", async () => {
    const token = await userWith("leaver", "viewer");
    expect((await call(token, "/api/subjects")).status).toBe(200);
    await sandbox.api.delete(paths.serviceAccounts("default", "leaver"));
    await expect.poll(async () => (await call(token, "/api/subjects")).status, PATIENCE).toBe(401);
  });
});

describe("the example roles", () => {
  it("give a viewer every verdict, with nothing hidden, and metrics that the alerts use", async () => {
    await expect
      .poll(() => statesFor(viewer), PATIENCE)
      .toMatchObject({ shop: "healthy", reports: "namespace-missing" });
    expect(((await (await call(viewer, "/api/subjects")).json()) as Overview).status.hidden).toEqual([]);
    const metrics = await (await call(viewer, "/metrics")).text();
    expect(metrics).toContain('refloat_causes{state="stuck",cause="namespace-missing"} 1');
    expect(metrics).toContain('refloat_subjects{kind="HelmChart",state="healthy"} 1');
    const { stdout } = await sandbox.helm(["template", deployPath("chart"), "--set", "exampleAlerts=true"]);
    const used = new Set(stdout.match(/refloat_\w+/g));
    expect([...used].filter((name) => metrics.includes(`\n${name}`))).toEqual(["refloat_causes", "refloat_up"]);
  });

  it("let an editor, and no viewer, apply a fix, at another replica than the one that previewed it", async () => {
    const subject = { kind: "HelmChart", namespace: "kube-system", name: "reports" };
    const intent = { type: "fix", subject, code: "namespace-missing", fix: "create-namespace" };
    const apply = async (token: string): Promise<Response> => {
      await expect.poll(() => statesFor(token), PATIENCE).toMatchObject({ reports: "namespace-missing" });
      const { fingerprint } = (await (await call(token, "/api/preview", { intent })).json()) as Preview;
      return call(token, "/api/apply", { intent, fingerprint }, second);
    };
    expect(await (await apply(viewer)).json()).toMatchObject({
      error: { message: expect.stringMatching(/forbidden/) },
    });
    expect(((await (await apply(editor)).json()) as Applied).done).not.toEqual([]);
    await waitFor("the chart to install", () => isInstalled(sandbox.api, "reports"), PATIENCE.timeout);
    expect(second.log()).toContain('"user":"system:serviceaccount:default:editor"');
  });
});
