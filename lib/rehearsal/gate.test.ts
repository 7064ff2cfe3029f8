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

test("for a later version, it gives that version and hides the APIs that are gone by then", async () => {
  const [beta, storage] = ["batch/v1beta1", "storage.k8s.io/v1beta1"];
  const answers = {
    "/apis": {
      groups: [["batch/v1", beta], [storage]].map((some) => ({
        versions: some.map((groupVersion) => ({ groupVersion })),
      })),
    },
    [`/apis/${storage}`]: { resources: [{ kind: "StorageClass" }, { kind: "CSIStorageCapacity" }] },
  };
  const client = {
    async *stream({ path }) {
      yield Buffer.from(JSON.stringify(answers[path]));
    },
  } as unknown as KubeClient;
  const version = { minor: 25, patch: 3, build: 1, distribution: "k3s" } as const;
  const reader = new ClusterReader(client, new Map());
  gate = new Gate({ reader, records: { path: "", kind: "Secret" }, extraKinds: [], wantsWholeObjects: false, version });
  const address = await gate.open();
  const get = async (path) => (await fetch(address + path, { headers: { Accept: "as=APIGroupDiscoveryList" } })).json();
  expect(await get("/version")).toMatchObject({ minor: "25", gitVersion: "v1.25.3+k3s1" });
  expect((await get("/apis")).groups.flatMap(({ versions }) => versions)).toEqual([
    { groupVersion: "batch/v1" },
    { groupVersion: storage },
  ]);
  expect((await get(`/apis/${storage}`)).resources).toEqual([{ kind: "CSIStorageCapacity" }]);
});
