import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { addon, filesOf, node, outcomeOf, reportsOf, sourceOf } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, logLine, MANIFESTS } from "@/fixtures/servers";
import { snapshotOf } from "@/fixtures/judging";
import { Inspector } from "@/lib/inspect/inspector";
import { reportOf } from "@/lib/inspect/report";
import { parseServerAddress } from "./address";
import { Servers, withServers } from "./servers";

/** Real folders, read by the real script, beside a snapshot. */

const CONFIG = "/etc/rancher/k3s/config.yaml";
let home, inspector;

beforeEach(() => void (home = fs.mkdtempSync(join(tmpdir(), "refloat-servers-"))));
afterEach(() => {
  inspector?.close();
  vi.unstubAllEnvs();
  fs.rmSync(home, { recursive: true });
});

/** A value of `{ link }` makes a link. */
function rootWith(name, files) {
  const root = join(home, name);
  fs.mkdirSync(root, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    if (typeof content === "string") fs.writeFileSync(join(root, path), content);
    else fs.symlinkSync(content.link, join(root, path));
  }
  return root;
}

async function open(scene, ...roots) {
  inspector = new Inspector(withServers(sourceOf(filesOf(scene)), roots.map(parseServerAddress)));
  return outcomes();
}

async function outcomes() {
  await inspector.settled();
  return Object.fromEntries(inspector.all().map((one) => [one.verdict.name, outcomeOf(reportOf(inspector, one))]));
}

const serverNamed = (name) => inspector.source.state.get("Server", { namespace: "", name });

test("the configuration says where the manifests are, and which node this is", async () => {
  const root = rootWith("one", {
    "/etc/hostname": "other\n",
    "/etc/rancher/rke2/config.yaml": "data-dir: /wrong\ndisable: [rke2-canal]\n",
    "/etc/rancher/rke2/config.yaml.d/.a.YML": "data-dir: /data/\nnode-name: Server-1\nprivate-registry: /opt/r.yaml\n",
    "/etc/rancher/rke2/config.yaml.d/b.yaml": '{"disable+": "rke2-coredns"}',
    "/etc/rancher/rke2/config.yaml.d/c.yaml.bak": "[",
    "/etc/rancher/rke2/config.yaml.d/sub/d.yaml": "[",
    "/opt/r.yaml": "mirrors: {}\n",
    "/data/server/manifests/app.yaml": CONFIG_MAP,
  });
  expect(await open(appliedAddon("app"), root)).toEqual({ app: "healthy", "server-1": "healthy" });
  expect(serverNamed("server-1")).toMatchObject({
    distribution: "rke2",
    registries: { path: "/opt/r.yaml" },
    manifests: [{ path: "/data/server/manifests/app.yaml", objects: [{ kind: "ConfigMap", name: "app", line: 1 }] }],
  });
  expect(serverNamed("server-1").config[1].values).toEqual(["rke2-canal", "rke2-coredns"]);
});

test.each([
  ["a short name", "server-1.corp.example", "server-1", ""],
  ["a node id", "Two", "two-0a1b2c3d", "with-node-id: true"],
  ["no name at all, and one server", undefined, "server-1", ""],
])("finds its node by %s", async (_, hostname, name, config) => {
  const root = rootWith("one", { [CONFIG]: config, ...(hostname && { "/etc/hostname": hostname }) });
  await open(name === "server-1" ? [] : node(name), root);
  expect(serverNamed(name)).toBeDefined();
});

test("a server that cannot be read is named, with the cure, and the others are judged", async () => {
  const files = { "/etc/hostname": "server-1", [`${MANIFESTS}/A.yaml`]: CONFIG_MAP };
  const found = await open([], rootWith("server-1", {}), rootWith("one", files));
  expect(found).toEqual({ "server-1": "file-name-invalid", "server-1-1": "unknown" });
  expect(inspector.get("Server//server-1-1").verdict.activity).toMatch(/holds no files of k3s or RKE2.*etc\/rancher/);
});

test("a login that hangs is named, and waited for no longer", async () => {
  fs.writeFileSync(join(home, "ssh"), "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
  vi.stubEnv("PATH", `${home}:${process.env.PATH}`);
  const source = sourceOf(filesOf(appliedAddon("app")));
  const servers = new Servers(source, [parseServerAddress("ssh://server-1")], false, 50);
  inspector = new Inspector(Object.assign(source, { servers }));
  expect(await outcomes()).toEqual({ app: "healthy", "server-1": "unknown" });
  expect(inspector.get("Server//server-1").verdict.activity).toMatch(/has not answered.*ssh server-1 true/);
});

test("a server that is given twice counts once", async () => {
  const root = rootWith("one", { "/etc/hostname": "server-1", [`${MANIFESTS}/.keep`]: "" });
  expect(Object.values(await open([], root, root)).sort()).toEqual(["healthy", "unknown"]);
});

test("verdicts follow the files, and keep nothing of a server that is lost", async () => {
  const root = rootWith("one", { "/etc/hostname": "server-1", [`${MANIFESTS}/app.yaml`]: CONFIG_MAP });
  await open(appliedAddon("app"), root);
  rootWith("one", { [`${MANIFESTS}/app.yaml`]: "a: [", [`${MANIFESTS}/x`]: { link: "nowhere" } });
  await inspector.source.servers.refresh();
  expect(await outcomes()).toEqual({ app: "manifest-unparsable", "server-1": "manifest-scan-blocked" });
  fs.rmSync(root, { recursive: true });
  await inspector.source.servers.refresh();
  expect(await outcomes()).toEqual({ app: "healthy", "server-1": "unknown" });
});

test("neither an Addon nor a link leads a read elsewhere, and no token reaches a report or a snapshot", async () => {
  fs.writeFileSync(join(home, "outside.yaml"), "note: PRIVATE-outside");
  const root = rootWith("one", {
    "/etc/hostname": "server-1",
    [CONFIG]: "token: PRIVATE-token\nprivate-registry: /var/lib/rancher/k3s/server/token\ntls-sans: a\n",
    [`${CONFIG}.d/a.yaml`]: { link: "/etc/rancher/k3s/k3s.yaml" },
    "/etc/rancher/k3s/k3s.yaml": "node-name: PRIVATE-kubeconfig",
    "/var/lib/rancher/k3s/server/token": "PRIVATE-file",
    "/opt/more/far.yaml": "note: PRIVATE-far",
    [`${MANIFESTS}/token.yaml`]: { link: "../token" },
    [`${MANIFESTS}/more`]: { link: "/opt/more" },
    [`${MANIFESTS}/out.yaml`]: { link: join(home, "outside.yaml") },
    [`${MANIFESTS}/app.yaml`]: `${CONFIG_MAP}  note: PRIVATE-token\n  bad: [`,
    "/var/log/k3s.log": `${logLine("Failed to import /a.tar: near PRIVATE-token")}\n${logLine("Running with PRIVATE-other")}`,
  });
  const sources = ["/opt/more/far.yaml", `${MANIFESTS}/../token`, join(home, "outside.yaml")];
  const found = await open(
    [addon("app", []), sources.map((source, i) => addon(`a${i}`, [], { spec: { source } }))],
    root,
  );
  const snapshot = await snapshotOf(inspector.source);
  const all = [JSON.stringify(inspector.all().map((one) => reportOf(inspector, one))), ...snapshot.values()].join();
  expect(all).toContain("could not import a.tar");
  expect(all).toContain("mode: fast");
  expect(all).not.toContain("PRIVATE");
  const again = await reportsOf(sourceOf(snapshot));
  expect(Object.fromEntries(again.map((report) => [report.name, outcomeOf(report)]))).toEqual(found);
});

test("without an address there is no Server, and a snapshot has no more files", async () => {
  expect(await open(appliedAddon("app"))).toEqual({ app: "healthy" });
  expect([...(await snapshotOf(inspector.source)).keys()]).not.toContain("servers.json");
});
