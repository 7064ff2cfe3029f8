import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type ControlPlane, paths, startControlPlane } from "./sandbox";
import { type Dashboard, startDashboard } from "./support/dashboard";
import { manifestOf } from "./support/manifests";
import { appEntries, fillPath } from "./support/routes";

/** They hold no cluster data: a liveness answer, and the way to sign in. */
const OPEN = ["/healthz", "/sign-in", "/api/session"];
const TOKEN = "a-token-from-the-environment";
const create = {
  intent: { type: "edit", text: manifestOf("HelmChart", "made", { chart: "oci://registry.example.test/web" }) },
};

let plane: ControlPlane;
let dashboard: Dashboard;

beforeAll(async () => {
  plane = await startControlPlane({ controllers: false, crds: "new" });
  dashboard = await startDashboard(["--kubeconfig", plane.kubeconfig], { env: { REFLOAT_TOKEN: TOKEN } });
});

afterAll(async () => {
  await dashboard?.stop();
  await plane?.stop();
});

/** `fetch` will not send a Host of our choosing. */
async function statusOf(path: string, headers: Record<string, string>, method = "GET", body?: string): Promise<number> {
  const [response] = await once(request(dashboard.origin + path, { method, headers }).end(body), "response");
  response.destroy();
  return response.statusCode;
}

describe.each(appEntries().filter(({ path }) => !OPEN.includes(path)))("$path", ({ path, isPage, source, methods }) => {
  const address = fillPath(path, "HelmChart", "any");

  test("is guarded in its own source, not only in the proxy", () => {
    if (isPage) expect(source).toMatch(/export default async function \w+\([^)]*\)[^{]*\{\s+await guardPage\(\);/);
    else
      expect(source.match(/^export .*/gm)).toEqual(
        methods.map((method) => expect.stringMatching(`^export const ${method} = guarded\\(`)),
      );
    expect(source).not.toMatch(/use server|use cache/);
  });

  test("refuses no token, a wrong token and a foreign host", async () => {
    for (const method of methods) {
      expect(await statusOf(address, {}, method)).toBe(401);
      expect(await statusOf(address, { Authorization: "Bearer wrong" }, method)).toBe(401);
      expect(await statusOf(`${address}?token=wrong`, {}, method)).toBe(401);
      expect(await statusOf(address, { Authorization: `Bearer ${TOKEN}`, Host: "rebound.example.test" }, method)).toBe(
        403,
      );
    }
  });
});

test("the health check needs no token, and signing in is only for a cluster", async () => {
  expect(await statusOf("/healthz", {})).toBe(200);
  expect((await dashboard.fetch("/api/session", { body: { token: "x" } })).status).toBe(404);
});

test("the token is exchanged for a cookie that scripts cannot read, and leaves the address", async () => {
  const response = await fetch(dashboard.url("/causes?q=1"), { redirect: "manual" });
  expect(new URL(response.headers.get("location") ?? "", dashboard.origin).href).toBe(`${dashboard.origin}/causes?q=1`);
  const cookie = response.headers.get("set-cookie") ?? "";
  expect(cookie).toMatch(/HttpOnly; SameSite=/);
  expect(await statusOf("/api/subjects", { Cookie: cookie.split(";")[0] })).toBe(200);
});

test("pages carry a strict policy, with a new nonce each time", async () => {
  const policies = await Promise.all(
    [1, 2].map(async () => (await dashboard.fetch("/")).headers.get("content-security-policy")),
  );
  expect(policies[0]).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(policies[0]).not.toContain("unsafe");
  expect(policies[0]).not.toBe(policies[1]);
});

test.each([
  ["our own page", 200, (origin: string) => ({ Origin: origin, "Sec-Fetch-Site": "same-origin" })],
  ["another origin", 403, () => ({ Origin: "http://other.example.test" })],
  ["another port of this host", 403, () => ({ Origin: "http://127.0.0.1:1" })],
  ["an opaque origin", 403, () => ({ Origin: "null" })],
  ["no origin", 403, () => ({})],
  ["a form", 403, (origin: string) => ({ Origin: origin, "Content-Type": "text/plain" })],
])("a write request with the cookie from %s gets %d", async (_, status, headersFor) => {
  const headers = {
    Cookie: `refloat-${new URL(dashboard.origin).port}=${TOKEN}`,
    "Content-Type": "application/json",
    ...headersFor(dashboard.origin),
  };
  expect(await statusOf("/api/preview", headers, "POST", JSON.stringify(create))).toBe(status);
});

test.each([
  ["text that is not JSON", "{", "not valid JSON"],
  ["a wrong shape", JSON.stringify({ intent: { type: "edit", text: 5 } }), 'at "intent.text"'],
  ["a body past the limit", JSON.stringify({ text: "x".repeat(11 * 2 ** 20) }), "over the limit of 10 MiB"],
])("%s gets an error that names the cause", async (_, body, message) => {
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
  const response = await fetch(`${dashboard.origin}/api/preview`, { method: "POST", headers, body });
  expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining(message)]);
});

test("nothing is applied without its preview's fingerprint", async () => {
  expect((await dashboard.fetch("/api/apply", { body: { ...create, fingerprint: "made up" } })).status).toBe(409);
  expect(await plane.api.get(paths.helmCharts("kube-system", "made"))).toBeUndefined();
});

test("a stream answers HEAD and ends", async () => {
  const response = await dashboard.fetch("/api/events", { method: "HEAD" });
  expect([response.status, response.headers.get("content-type"), await response.text()]).toEqual([
    200,
    "text/event-stream",
    "",
  ]);
});

test("--read-only refuses even a change that was previewed under the same token", async () => {
  const { fingerprint } = await (await dashboard.fetch("/api/preview", { body: create })).json();
  const readOnly = await startDashboard(["--kubeconfig", plane.kubeconfig, "--read-only"], {
    env: { REFLOAT_TOKEN: TOKEN },
  });
  const refused = await readOnly.fetch("/api/apply", { body: { ...create, fingerprint } });
  expect([refused.status, (await refused.json()).error.message]).toEqual([403, expect.stringContaining("--read-only")]);
  await readOnly.stop();
  expect(await plane.api.get(paths.helmCharts("kube-system", "made"))).toBeUndefined();

  expect((await dashboard.fetch("/api/apply", { body: { ...create, fingerprint } })).status).toBe(200);
  expect(await plane.api.get(paths.helmCharts("kube-system", "made"))).toBeDefined();
});

test("it stops on a signal with a stream still open", async () => {
  const other = await startDashboard(["--kubeconfig", plane.kubeconfig]);
  const stream = (await other.fetch("/api/events")).text().catch(() => "cut");
  await other.stop();
  expect(await stream).toBe("cut");
});
