import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { type ControlPlane, paths, startControlPlane } from "@/e2e/sandbox";
import { expect, expectAccessible, test } from "./fixtures";

const MANIFESTS = "/etc/kubernetes/manifests";
const KIND_FILE = `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - role: worker
    kubeadmConfigPatches:
      - |
        kind: KubeletConfiguration
        staticPodPath: /etc/static-pods
`;

function node(name: string, { args, taints }: { args?: string[]; taints?: object[] } = {}): object {
  const isServer = args?.[0] === "server" || name.endsWith("control-plane");
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name,
      labels: { "kubernetes.io/os": "linux", ...(isServer && { "node-role.kubernetes.io/control-plane": "true" }) },
      annotations: args && { "k3s.io/node-args": JSON.stringify(args) },
    },
    spec: { taints },
    status: {
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      nodeInfo: { kubeletVersion: args ? "v1.34.3+k3s1" : "v1.34.3" },
      conditions: [{ type: "Ready", status: "True" }],
    },
  };
}

function saveSnapshot(items: object[], configs: Record<string, object>): string {
  const dir = test.info().outputPath();
  writeFileSync(join(dir, "objects.json"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  for (const [name, kubeletconfig] of Object.entries(configs)) {
    mkdirSync(join(dir, "nodes", name), { recursive: true });
    writeFileSync(join(dir, "nodes", name, "configz.json"), JSON.stringify({ kubeletconfig }));
  }
  return dir;
}

test("shows k3s nodes, servers that disagree, and which flag took effect", async ({ page, serve }) => {
  const maxPods = ["--kubelet-arg", "max-pods=150"];
  const header = ["--kubelet-arg", "manifest-url-header=Authorization:hunter2"];
  const snapshot = saveSnapshot(
    [
      node("one", {
        args: ["server", "--disable", "traefik", "--etcd-s3-session-token", "hunter2", ...maxPods],
        taints: [{ key: "CriticalAddonsOnly", value: "true", effect: "NoExecute" }],
      }),
      node("two", { args: ["server", ...maxPods, ...header] }),
      node("three", { args: ["agent"] }),
    ],
    { one: { maxPods: 150 }, two: { maxPods: 110, staticPodURLHeader: { Authorization: ["hunter2"] } } },
  );
  const dashboard = await serve(["--snapshot", snapshot]);
  const reads: string[] = [];
  page.on("request", (request) => request.url().includes("configz") && reads.push(request.url()));
  await page.goto(dashboard.url("/nodes"));
  await expect(page.getByRole("group", { name: "Where servers disagree" })).toContainText("traefik");
  await expect(page.getByRole("row", { name: /^one k3s server/ }).getByRole("cell")).toHaveText([
    "Ready",
    "v1.34.3+k3s1",
    /^No.*CriticalAddonsOnly/,
    "Yes",
    "CriticalAddonsOnly=true:NoExecute",
    "traefik",
  ]);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Kubelet settings" }).click();
  await expect(page.getByRole("group", { name: "Settings of one" })).toContainText("Not read");
  expect(reads).toEqual([]);
  await page.getByRole("button", { name: "Read 3 nodes" }).click();
  await expect(page.getByRole("group", { name: "Settings of one" })).toContainText("Set by the flag --max-pods.");
  await expect(page.getByRole("group", { name: "Fix for two" })).toContainText("maxPods: 150");
  await expect(page.getByRole("group", { name: "How the nodes differ" })).toContainText(/maxPods150one110two/);
  await expect(page.getByText("The snapshot does not hold the kubelet settings of three.")).toBeVisible();
  await page.getByLabel("A KubeletConfiguration or kind file").fill("maxPods: 200");
  await expect(page.getByRole("group", { name: "Settings of one" })).toContainText(
    "The flag --max-pods wins over every file.",
  );
  await page.getByLabel("A KubeletConfiguration or kind file").fill(KIND_FILE);
  await expect(page.getByRole("group", { name: /^Fix for .*-worker$/ })).toContainText("JoinConfiguration");
  await page.setViewportSize({ width: 400, height: 900 });
  await expectAccessible(page);
  await page.goto(dashboard.url("/nodes"));
  await expect(page.getByRole("group", { name: "Nodes", exact: true })).toBeVisible();
  await expectAccessible(page);

  const answers = await Promise.all([
    dashboard.fetch("/api/nodes"),
    dashboard.fetch("/api/kubelet"),
    dashboard.fetch("/api/kubelet/configz", { body: { nodes: ["two"] } }),
  ]);
  for (const answer of answers)
    expect([answer.status, await answer.text()]).toEqual([200, expect.not.stringContaining("hunter2")]);
});

test("goes from a kind worker's ignored patch to the JoinConfiguration that works", async ({ page, serve }) => {
  const shared = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "kubelet-config", namespace: "kube-system" },
    data: { kubelet: `kind: KubeletConfiguration\nstaticPodPath: ${MANIFESTS}\n` },
  };
  const config = { staticPodPath: MANIFESTS };
  const snapshot = saveSnapshot([node("lab-control-plane"), node("lab-worker"), shared], {
    "lab-control-plane": config,
    "lab-worker": config,
  });
  const dashboard = await serve(["--snapshot", snapshot]);
  await page.goto(dashboard.url("/nodes?tab=kubelet"));
  await page.getByLabel("A KubeletConfiguration or kind file").fill("kind: Pod");
  await expect(page.getByText("This is neither a KubeletConfiguration nor a kind Cluster file.")).toBeVisible();
  await page.getByLabel("A KubeletConfiguration or kind file").fill(KIND_FILE);
  await page.getByRole("button", { name: "Read 2 nodes" }).click();
  await expect(page.getByRole("group", { name: "Settings of lab-worker", exact: true }).getByRole("cell")).toHaveText([
    /^IgnoredA joining node/,
    "/etc/static-pods",
    MANIFESTS,
  ]);
  const fix = await page.getByRole("group", { name: "Fix for lab-worker" }).locator("pre").innerText();
  const join = (version: string, kubeletExtraArgs: object) => ({
    apiVersion: `kubeadm.k8s.io/${version}`,
    kind: "JoinConfiguration",
    nodeRegistration: { kubeletExtraArgs },
  });
  expect(parse(fix).kubeadmConfigPatches.map((patch: string) => parse(patch))).toEqual([
    join("v1beta3", { "pod-manifest-path": "/etc/static-pods" }),
    join("v1beta4", [{ name: "pod-manifest-path", value: "/etc/static-pods" }]),
  ]);
  await expect(page.getByRole("group", { name: "Fix for lab-control-plane" })).toHaveCount(0);
  await expectAccessible(page);
});

test.describe("on a live cluster with no HelmChart CRD", () => {
  let plane: ControlPlane;

  test.beforeAll(async () => {
    plane = await startControlPlane({ crds: false, controllers: false });
    await plane.api.create(paths.nodes, node("worker"));
  });
  test.afterAll(() => plane?.stop());
  // The header asks for the addons, which this cluster does not have.
  test.beforeEach(
    ({ expectedErrors }) => void expectedErrors.push(/Failed to load resource.*\/api\/(?:subjects|events)/),
  );

  test("explains that the API server does not proxy to the kubelet", async ({ page, serve }) => {
    await page.goto((await serve(["--kubeconfig", plane.kubeconfig])).url("/nodes"));
    await expect(page.getByRole("rowheader")).toHaveText("workerworker");
    await page.getByRole("link", { name: "Kubelet settings" }).click();
    await page.getByRole("button", { name: "Read 1 node" }).click();
    await expect(page.getByText("The API server did not get an answer from the kubelet")).toBeVisible();
  });

  test("explains the right that configz takes", async ({ page, serve }) => {
    const rules = [{ apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"] }];
    const { kubeconfig } = await plane.createUser("viewer", [{ rules }]);
    await page.goto((await serve(["--kubeconfig", kubeconfig])).url("/nodes?tab=kubelet"));
    await page.getByRole("button", { name: "Read 1 node" }).click();
    await expect(page.getByText("It takes get on nodes/proxy.")).toBeVisible();
    await expect(page.getByText("kubeadm's kubelet-config could not be read.")).toBeVisible();
  });

  test("does not take hidden nodes for no nodes", async ({ page, serve, expectedErrors }) => {
    expectedErrors.push(/403.*\/api\/nodes/);
    await page.goto((await serve(["--kubeconfig", (await plane.createUser("nobody")).kubeconfig])).url("/nodes"));
    await expect(page.getByText("Refloat cannot see the nodes.")).toBeVisible();
    await expectAccessible(page);
  });
});
