import { expect, test } from "vitest";
import type { KubeNode } from "@/lib/kube/types";
import { serverDisagreements, summarizeNode } from "./nodes";

const mask = (args: string[]): string[] => args.map((arg) => arg.replace("hunter2", "***"));
const node = (name: string, ...args: string[]): KubeNode => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: {
    name,
    labels: {
      "kubernetes.io/os": "linux",
      ...(args[0] === "server" && { "node-role.kubernetes.io/control-plane": "true" }),
    },
    annotations: { "rke2.io/node-args": JSON.stringify(args) },
  },
  status: { nodeInfo: { kubeletVersion: "v1.34.3+rke2r1" } },
});

test("a server that waits for its network takes only a bootstrap pod", () => {
  const server = node("a", "server", "--disable", "x,y", "--disable-kube-proxy", "--token", "hunter2");
  server.spec = { taints: [{ key: "node.kubernetes.io/not-ready", effect: "NoSchedule" }] };
  const summary = summarizeNode(server, mask);
  expect(summary).toMatchObject({
    distribution: "rke2",
    role: "server",
    ready: false,
    disabled: ["x", "y", "kube-proxy"],
    installPod: {
      normal: { possible: false, reasons: [expect.stringContaining("not-ready")] },
      bootstrap: { possible: true },
    },
  });
  expect(JSON.stringify(summary)).not.toContain("hunter2");
});

test.each([
  [["agent"], "agent"],
  [["server", "--disable-apiserver", "true"], "etcd"],
  [["server", "--disable-apiserver", "false"], "server"],
])("%j has the role %s", (args, role) => expect(summarizeNode(node("a", ...args), mask).role).toBe(role));

test("spelling, order, agents and per-node flags are no disagreement", () => {
  const nodes = [
    node("a", "server", "--disable", "x,y", "--node-ip", "10.0.0.1", "--secrets-encryption", "false"),
    node("b", "server", "--disable", "y", "--disable", "x"),
    node("c", "agent"),
  ];
  expect(serverDisagreements(nodes, mask)).toEqual([]);
});

test("names the servers on each side", () => {
  expect(serverDisagreements([node("a", "server", "--disable", "x"), node("b", "server")], mask)).toEqual([
    { setting: "disable", groups: [{ value: "x", nodes: ["a"] }, { nodes: ["b"] }] },
  ]);
});
