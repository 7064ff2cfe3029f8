import { describe, expect, it } from "vitest";
import {
  type Scene,
  ago,
  condition,
  coreDns,
  failing,
  failingRepo,
  filesOf,
  GET_INDEX,
  GUARD_SILENT,
  named,
  readyPod,
  reportOn,
  reportsOf,
  service,
  sourceOf,
  startedWith,
} from "@/fixtures";
import { formatReports } from "@/lib/cli/check-text";
import type { JsonMap } from "@/lib/kube/types";

const unreachable = (error: string): string =>
  `Kubernetes cluster unreachable: Get "https://10.43.0.1:443/version": dial tcp 10.43.0.1:443: ${error}`;
const TIMEOUT = unreachable("i/o timeout");
const NO_DNS = `${GET_INDEX} dial tcp: lookup charts.example.test on 10.43.0.10:53: read udp 10.42.0.3:5678->10.43.0.10:53: i/o timeout`;
const at = (address: string): JsonMap => ({ status: { addresses: [{ type: "InternalIP", address }] } });
const RKE2 = { status: { nodeInfo: { kubeletVersion: "v1.34.3+rke2r1" } } };
const rke2 = (args: string[]): Scene =>
  startedWith("server-1", "server", RKE2, {
    metadata: { annotations: { "k3s.io/node-args": null, "rke2.io/node-args": JSON.stringify(["server", ...args]) } },
  });

async function findingOn(scene: Scene) {
  const [finding] = (await reportOn(filesOf(scene))).findings;
  return { fault: finding?.fault, advice: JSON.stringify([finding?.evidence, finding?.steps]) };
}

describe("the service network", () => {
  it.each<[string, Scene, string, string]>([
    ["no kube-proxy", startedWith("server-1", "server --disable-kube-proxy"), TIMEOUT, "kubeProxyReplacement"],
    [
      "an external address",
      startedWith("server-1", "server --node-external-ip 203.0.113.7", at("192.0.2.1")),
      TIMEOUT,
      "set advertise-address to 192.0.2.1",
    ],
    [
      "a foreign advertised address",
      startedWith("server-1", "server --advertise-address 192.0.2.9", at("192.0.2.1")),
      TIMEOUT,
      "correct advertise-address",
    ],
    [
      "a node inside the pod network",
      startedWith("server-1", "server", at("10.42.7.1")),
      TIMEOUT,
      "inside the cluster-cidr",
    ],
    [
      "a kernel without its modules",
      startedWith("server-1", "server", { status: { nodeInfo: { kernelVersion: "6.12.0-55.el10_0.x86_64" } } }),
      TIMEOUT,
      "kernel-modules-extra",
    ],
    [
      "a firewall that rejects",
      startedWith("server-1", "server --cluster-cidr 172.20.0.0/16"),
      unreachable("connect: no route to host"),
      "--add-source=172.20.0.0/16",
    ],
    ["firewalld under RKE2", rke2([]), unreachable("connect: no route to host"), "disable --now firewalld"],
    ["nothing in the arguments", [], TIMEOUT, "iptables-save"],
  ])("is explained by %s", async (_, nodes, error, advice) => {
    const finding = await findingOn([failing(error), nodes]);
    expect(finding).toEqual({
      fault: expect.stringContaining("service network"),
      advice: expect.stringContaining(advice),
    });
  });

  it("is given time on a node that has only just started", async () => {
    const fresh = (minutes: number): Scene => [
      failing(TIMEOUT),
      startedWith("server-1", "server", condition("Ready", "True", { lastTransitionTime: ago(minutes) })),
    ];
    expect((await reportOn(filesOf(fresh(1.5)))).state).toBe("working");
    expect((await reportOn(filesOf(fresh(4)))).state).toBe("stuck");
  });

  it("is not blamed for a certificate that the pod refuses", async () => {
    const error =
      'Kubernetes cluster unreachable: Get "https://10.43.0.1:443/version": x509: certificate signed by unknown authority';
    expect((await findingOn(failing(error))).fault).toBe("Pods do not trust the API server's certificate");
  });
});

describe("traffic between nodes", () => {
  const remoteDns = [failingRepo(NO_DNS), coreDns(true), readyPod("coredns", "agent-1")];

  it.each<[string, Scene, string]>([
    ["flannel's VXLAN", [], "UDP 8472"],
    ["WireGuard", startedWith("server-1", "server --flannel-backend wireguard-native"), "UDP 51820"],
    ["RKE2's Calico", rke2(["--cni", "calico"]), "UDP 4789"],
    [
      "nodes with public addresses",
      startedWith("agent-1", "agent --node-external-ip 203.0.113.7"),
      "flannel-external-ip",
    ],
    [
      "nodes with one address",
      ["server-1", "agent-1"].map((name) => startedWith(name, name.slice(0, -2), at("10.0.2.15"))),
      "flannel-iface",
    ],
  ])("is explained for %s", async (_, nodes, advice) => {
    const finding = await findingOn([remoteDns, nodes]);
    expect(finding).toEqual({
      fault: expect.stringContaining("between nodes"),
      advice: expect.stringContaining(advice),
    });
  });

  it("is not blamed when CoreDNS is on the pod's own node", async () => {
    const finding = await findingOn([failingRepo(NO_DNS), coreDns(true), readyPod("coredns", "server-1")]);
    expect(finding.fault).toContain("service network");
  });

  it("is named once in check, with all that it holds up", async () => {
    const timedOut = GUARD_SILENT.replace(/no endpoints.*/, "context deadline exceeded");
    const scene = [remoteDns, failing(timedOut, named("shop")), service("guard"), readyPod("guard", "agent-1")];
    const text = formatReports(await reportsOf(sourceOf(filesOf(scene))), false).join("\n");
    expect(text.match(/CLUSTER FAULT.*between nodes/g)).toHaveLength(1);
    expect(text.match(/Open UDP 8472/g)).toHaveLength(1);
    expect(text.match(/Holds up HelmChart kube-system\/(web|shop)/g)).toHaveLength(2);
  });
});
