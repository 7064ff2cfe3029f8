import type { KubeClient } from "@/lib/cluster/client";
import { afterEach, expect, test } from "vitest";
import { ClusterReader } from "./cluster-reader";
import { Gate } from "./gate";

let gate: Gate;
afterEach(() => gate.close());

async function open() {
  const sent = [];
  const client = {
    async *stream({ method = "GET", path, query }) {
      sent.push([method, path, query].filter(Boolean).join(" "));
      yield Buffer.from("{}");
    },
  } as unknown as KubeClient;
  const records = { path: "/api/v1/namespaces/apps/secrets", kind: "Secret" };
  gate = new Gate({ reader: new ClusterReader(client, new Map()), records, extraKinds: [], wantsWholeObjects: false });
  return { sent, address: await gate.open() };
}

test("only a caller that knows the secret path is answered", async () => {
  const { sent, address } = await open();
  expect((await fetch(`${new URL(address).origin}/api/v1/secrets`)).status).toBe(404);
  expect(sent).toEqual([]);
  expect((await fetch(`${address}/api/v1/namespaces/apps/pods?watch=true`)).status).toBe(200);
  expect(sent).toEqual(["GET /api/v1/namespaces/apps/pods"]);
});

test.each([
  "/api/v1/nodes/one/proxy",
  "/api/v1/nodes/one%2Fproxy",
  "/api/v1/namespaces/apps/services/web/proxy/",
  "/api/v1/namespaces/apps/pods/web/log",
  "/logs/",
])("%s is not passed on", async (path) => {
  const { sent, address } = await open();
  expect((await fetch(address + path)).status).toBe(404);
  expect(sent).toEqual([]);
});

test("a write is noted, and never sent", async () => {
  const { sent, address } = await open();
  const send = (method, path) =>
    fetch(`${address}/api/v1/namespaces/apps/${path}`, { method, body: '{"metadata":{"name":"a"}}' });
  for (const [method, path] of [
    ["POST", "secrets"],
    ["POST", "services"],
    ["PATCH", "services/b"],
    ["PUT", "secrets/c"],
    ["DELETE", "services/d"],
  ])
    expect((await send(method, path)).ok).toBe(true);
  expect(gate.writes.map(({ method, path }) => `${method} ${path.split("/").at(-1)}`)).toEqual(["POST a", "PATCH b"]);
  expect(sent.filter((request) => !request.startsWith("GET "))).toEqual([]);
});
