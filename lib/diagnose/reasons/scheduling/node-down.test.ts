import { ago, condition, deleted, node, patched, POD, testReason, troubled } from "@/fixtures";
import { nodeDown } from "./node-down";

const silent = (minutes: number) =>
  node("server-1", [], condition("Ready", "Unknown", { lastTransitionTime: ago(minutes) }));

testReason(nodeDown, {
  fires: {
    "a DaemonSet's pod there": [
      [troubled(POD.running(20), { kind: "DaemonSet" }), silent(5)],
      "the node server-1 is down",
      { mentions: "journalctl -u k3s" },
    ],
    "a StatefulSet's pod that never ends": [
      [troubled(patched(POD.running(20), deleted(3)), { kind: "StatefulSet" }), silent(9)],
      "is down",
      { mentions: "kubectl delete node server-1" },
    ],
    "a node whose runtime is down": [
      [
        troubled(POD.unscheduled()),
        node(
          "server-1",
          ["node.kubernetes.io/not-ready:NoSchedule"],
          condition("Ready", "False", { message: "container runtime is down" }),
        ),
      ],
      "is not ready",
      { omits: "delete node" },
    ],
  },
  silent: {
    "a reboot": [[troubled(POD.running(20), { kind: "DaemonSet" }), silent(1)], "working"],
  },
});
