import { expect, it } from "vitest";
import {
  type Scene,
  CLOUD_TAINT,
  filesOf,
  installed,
  logOf,
  named,
  node,
  ofRelease,
  patched,
  POD,
  readyPod,
  reportOn,
  run,
  chart,
  startedWith,
  workload,
} from "@/fixtures";
import type { JsonMap } from "@/lib/kube/types";

const TAINTED = { spec: (node("server-1", [CLOUD_TAINT]).spec ?? {}) as JsonMap };
const waiting = (args = "server"): Scene => [run(chart(), POD.unscheduled()), startedWith("server-1", args, TAINTED)];
const TOLERANT = { spec: { template: { spec: { tolerations: [{ operator: "Exists" }] } } } };
const controller = patched(readyPod("cloud-controller-manager", "server-1"), POD.running(20));
const provider = (line: string): Scene => [
  waiting(),
  installed(named("vsphere-cpi")),
  workload("DaemonSet", "cloud-controller-manager", true, ofRelease("vsphere-cpi"), TOLERANT),
  controller,
  logOf(controller, `${line}\nI0301 password=planted-secret`),
];

it.each<[string, Scene, string, string]>([
  [
    "a name that only CoreDNS resolves",
    provider("dial tcp: lookup vc.example.test on 10.43.0.10:53: read: connection refused"),
    "vsphere-cpi runs",
    "dnsPolicy: Default",
  ],
  [
    "a wrong login",
    provider("ServerFaultCode: Cannot complete login due to an incorrect user name or password."),
    "vsphere-cpi runs",
    "credentials",
  ],
  [
    "a node of another name",
    provider("failed to get instance metadata for node server-1: instance not found, requeuing"),
    "vsphere-cpi runs",
    "node-name",
  ],
  [
    "a log that says nothing known",
    provider("Starting"),
    "vsphere-cpi runs",
    "kubectl logs daemonset/cloud-controller-manager",
  ],
  [
    "no provider",
    waiting("server --kubelet-arg cloud-provider=external"),
    "none is installed",
    "cloud-provider=external",
  ],
  ["the built-in one", waiting(), "built-in cloud controller", "journalctl"],
])("explains the cloud's taint by %s", async (_, scene, fault, advice) => {
  const [finding] = (await reportOn(filesOf(scene))).findings;
  expect(finding).toMatchObject({ code: "waiting-for-network", fault: expect.stringContaining(fault) });
  expect(JSON.stringify(finding?.steps)).toContain(advice);
  expect(JSON.stringify(finding)).not.toContain("planted");
});
