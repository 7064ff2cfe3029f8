import {
  type Scene,
  archive,
  chart,
  CLOUD_TAINT,
  CNI_FILES,
  condition,
  created,
  event,
  inline,
  INSTALL_POD,
  named,
  node,
  nodeWithoutCni,
  POD,
  run,
  testRule,
} from "@/fixtures";
import { bootstrapMissing } from "./bootstrap-missing";

const waits = (owner = chart(inline(archive("web", CNI_FILES)))): Scene =>
  run(owner, POD.unscheduled(), undefined, created(0.2));
const cloud = (name: string): Scene => [
  waits(
    chart(
      inline(archive(name, { "templates/a.yaml": `kind: DaemonSet\nargs: [--cloud-provider=x]\nkey: ${CLOUD_TAINT}` })),
    ),
  ),
  node("server-1", [CLOUD_TAINT]),
];

testRule(bootstrapMissing, {
  fires: {
    "a CNI under any name, at once": [
      [waits(), nodeWithoutCni()],
      "installs the pod network",
      { fixes: ["bootstrap"] },
    ],
    "a known CNI from a repository": [
      [waits(chart({ chart: "cilium" })), nodeWithoutCni(), nodeWithoutCni("agent-1")],
      "pod network",
    ],
    "a CNI whose path is a template": [
      [
        waits(chart(inline(archive("flannel", { "templates/a.yaml": "kind: DaemonSet\nhostNetwork: true" })))),
        nodeWithoutCni(),
      ],
      "pod network",
    ],
    "a CNI on a node that also awaits its cloud": [[waits(), nodeWithoutCni("server-1", [CLOUD_TAINT])], "pod network"],
    "a pod that has a node and no network": [
      [
        run(chart({ chart: "calico" }), POD.waiting("ContainerCreating")),
        event(INSTALL_POD, "NetworkNotReady", "network is not ready: cni plugin not initialized"),
      ],
      "pod network",
    ],
    "a cloud controller": [cloud("metal"), "cloud provider"],
  },
  silent: {
    "a node that has a network": [[waits(), nodeWithoutCni(), node("agent-1")], "working"],
    "a chained plugin": [[waits(chart(inline(archive("multus", CNI_FILES)))), nodeWithoutCni()], "working"],
    "a chart that only has a CNI's name": [
      [waits(named("canal", inline(archive("dashboard")))), nodeWithoutCni()],
      "working",
      { subject: "canal" },
    ],
    "a storage driver that tolerates the cloud's taint": [cloud("metal-csi"), "working"],
    "a node that is down": [
      [waits(), node("server-1", ["node.kubernetes.io/unreachable:NoSchedule"], condition("Ready", "Unknown"))],
      "working",
    ],
  },
});
