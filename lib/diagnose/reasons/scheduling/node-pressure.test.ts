import { node, POD, testReason, troubled } from "@/fixtures";
import { nodePressure } from "./node-pressure";

const short = (what: string) => [
  troubled(POD.unscheduled()),
  node("server-1", [`node.kubernetes.io/${what}-pressure:NoSchedule`]),
];

testReason(nodePressure, {
  fires: {
    "a full disk": [
      short("disk"),
      "server-1 is short of disk space",
      { mentions: "df -h /var/lib/rancher/k3s", omits: "Add tolerations" },
    ],
    memory: [short("memory"), "short of memory", { omits: "df -h" }],
  },
  silent: {
    "a taint of the operator's own": [
      [troubled(POD.unscheduled()), node("server-1", ["example.test/disk-pressure:NoSchedule"])],
      "taint-not-tolerated",
    ],
  },
});
