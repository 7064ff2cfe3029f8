import {
  type Scene,
  addon,
  chart,
  condition,
  created,
  event,
  failing,
  installed,
  named,
  ofAddon,
  ofRelease,
  patched,
  POD,
  pod,
  run,
  service,
  startedWith,
  testRule,
  workload,
} from "@/fixtures";
import { loadBalancerPending } from "./load-balancer-pending";

const BALANCER = { spec: { type: "LoadBalancer" } };
const ADDRESS = { status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } } };
const own = service("web", BALANCER, ofRelease("web"));
const pending = [installed(), own];
const noServiceLb = [pending, startedWith("server-1", "server --disable traefik,servicelb")];
const labels = {
  "svccontroller.k3s.cattle.io/svcname": "web",
  "svccontroller.k3s.cattle.io/svcnamespace": "kube-system",
};
const daemonSet = workload("DaemonSet", "svclb-web-1a", false, { metadata: { labels } });
const portsTaken = [
  pending,
  daemonSet,
  pod(
    "svclb-web-1a",
    POD.unscheduled("0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."),
  ),
];
const refused = (reason: string): Scene => [
  noServiceLb,
  installed(named("metallb")),
  event(own, "AllocationFailed", `Failed to allocate IP for "kube-system/web": ${reason}`),
];

testRule(loadBalancerPending, {
  fires: {
    "a port that another load balancer holds": [
      [portsTaken, service("traefik", BALANCER, ADDRESS)],
      "kube-system/traefik holds 443/TCP",
      { mentions: "add traefik to disable" },
    ],
    "a port that a pod holds": [portsTaken, "another pod holds"],
    "no node for ServiceLB": [
      [pending, patched(daemonSet, { status: { desiredNumberScheduled: 0 } })],
      "no node may run",
    ],
    "no provider on k3s": [
      [noServiceLb, chart({ valuesContent: "service: {type: LoadBalancer}" })],
      "ServiceLB is disabled",
      { mentions: "--disable traefik,servicelb", fixes: ["value"], outcome: "load-balancer-pending values-ignored" },
    ],
    "no provider on RKE2": [
      [
        pending,
        startedWith("server-1", "server", {
          metadata: { annotations: null },
          status: { nodeInfo: { kubeletVersion: "v1.34.3+rke2r1" } },
        }),
      ],
      "off in RKE2",
      { mentions: "enable-servicelb" },
    ],
    "MetalLB with no pool": [refused("no available IPs"), "no free address", { mentions: "IPAddressPool" }],
    "an address outside MetalLB's pools": [refused('["192.0.2.9"] is not allowed in config'), "in no pool"],
    "MetalLB once its Event has expired": [[noServiceLb, installed(named("metallb"))], "metallb is installed"],
    "a MetalLB that failed to install": [
      [noServiceLb, failing("boom", named("metallb"))],
      "metallb",
      { blockedBy: "metallb" },
    ],
    "Cilium with no pool": [
      [
        noServiceLb,
        patched(own, condition("cilium.io/IPAMRequestSatisfied", "False", { reason: "no_pool", message: "" })),
      ],
      "no pool of Cilium's",
    ],
    "a class that nothing serves": [[pending, patched(own, { spec: { loadBalancerClass: "a.test/lb" } })], "a.test/lb"],
    "a Service in a file": [
      [noServiceLb, addon("site", ["Service"]), service("site", BALANCER, ofAddon("site"))],
      "Service site",
      { subject: "Addon/site" },
    ],
  },
  silent: {
    "an address": [[installed(), patched(own, ADDRESS)], "healthy"],
    "an address of its own": [[installed(), patched(own, { spec: { externalIPs: ["192.0.2.1"] } })], "healthy"],
    "a new Service": [[installed(), patched(own, created(1))], "working"],
    "a MetalLB that is being installed": [[noServiceLb, run(named("metallb"), POD.running(1))], "working"],
    "a snapshot without Services": [pending, "healthy", { without: ["Service"] }],
  },
});
