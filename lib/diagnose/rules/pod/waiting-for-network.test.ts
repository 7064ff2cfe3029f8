import {
  type Scene,
  addon,
  annotated,
  chart,
  CLOUD_TAINT,
  coreDns,
  created,
  event,
  fileFailed,
  INSTALL_POD,
  named,
  node,
  nodeWithoutCni,
  ofRelease,
  patched,
  POD,
  pod,
  run,
  testRule,
  UNMANAGED,
  unready,
  workload,
} from "@/fixtures";
import type { JsonMap } from "@/lib/kube/types";
import { waitingForNetwork } from "./waiting-for-network";

const waits = (minutes: number): Scene => [
  run(chart(), POD.unscheduled(), undefined, created(minutes)),
  nodeWithoutCni(),
];
const stuckCni = run(named("cilium"), POD.unscheduled());
const cni = named("cilium", { bootstrap: true });
const pluginFails = [
  run(chart(), POD.waiting("ContainerCreating")),
  event(INSTALL_POD, "FailedCreatePodSandBox", 'plugin type="flannel" failed (add): no IP addresses available'),
];
const startedWith = (...args: string[]): JsonMap =>
  annotated({ "k3s.io/node-args": JSON.stringify(["server", ...args]) });

testRule(waitingForNetwork, {
  fires: {
    "a CNI without bootstrap, at once": [
      [waits(0.2), stuckCni],
      "cilium has yet to provide",
      { blockedBy: "cilium", fixes: [] },
    ],
    "a CNI whose pods crash": [
      [
        waits(0.2),
        unready("DaemonSet", POD.crashing(), 3, cni),
        workload("DaemonSet", "cilium", false, ofRelease("cilium"), {
          spec: { template: { spec: { volumes: [{ hostPath: { path: "/etc/cni/net.d" } }] } } },
        }),
      ],
      "cilium",
      { blockedBy: "cilium" },
    ],
    "a CNI file that does not parse": [
      [waits(0.2), fileFailed("ParseManifestFailed", "yaml: line 1", addon("canal"))],
      "canal",
      { blockedBy: "canal" },
    ],
    "no CNI at all": [waits(3), "nothing provides one"],
    "a numbered CNI file": [
      [waits(0.2), fileFailed("ParseManifestFailed", "yaml: line 1", addon("00-canal"))],
      "00-canal",
      { blockedBy: "00-canal" },
    ],
    "a plugin that no addon installed": [pluginFails, "the network plugin fails on server-1"],
    "the flannel of k3s, beside a chart that never installed": [
      [pluginFails, node("server-1", [], startedWith()), named("flannel", { chart: null })],
      "no IP addresses are left",
      { mentions: "/var/lib/cni/networks/cbr0" },
    ],
    "k3s without its flannel": [
      [waits(3), patched(nodeWithoutCni(), startedWith("--flannel-backend", "none"))],
      "nothing provides one",
    ],
    "an unmanaged CNI": [[waits(3), named("canal", {}, UNMANAGED)], "marked unmanaged", { blockedBy: "canal" }],
    "a workload": [
      [unready("Deployment", POD.unscheduled()), nodeWithoutCni(), stuckCni],
      "cilium",
      { blockedBy: "cilium" },
    ],
    "an Addon's workload": [
      [coreDns(false), pod("coredns", POD.unscheduled()), nodeWithoutCni(), stuckCni],
      "cilium",
      { subject: "Addon/coredns", blockedBy: "cilium" },
    ],
    "a stuck cloud controller": [
      [waits(0.2), node("server-1", [CLOUD_TAINT]), run(named("vsphere-cpi"), POD.unscheduled())],
      "cloud provider",
      { blockedBy: "vsphere-cpi" },
    ],
  },
  silent: {
    "a cluster that is starting": [[waits(1), run(cni, POD.running(0.1))], "working"],
    "a taint of the operator's": [[waits(3), node("server-1", ["dedicated=db:NoSchedule"])], "pod-unschedulable"],
  },
});
