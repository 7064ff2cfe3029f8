import { addon, node, ofAddon, pod, POD, testReason, troubled, workload } from "@/fixtures";
import { taintNotTolerated } from "./taint-not-tolerated";

const tainted = node("server-1", ["etcd:NoExecute", "dedicated=db:NoSchedule"]);

testReason(taintNotTolerated, {
  fires: {
    "every taint, not only the scheduler's first": [
      [
        troubled(POD.unscheduled(), { values: { tolerations: [{ key: "kept" }], other: { tolerations: [] } } }),
        tainted,
      ],
      "etcd:NoExecute and has the taint dedicated=db",
      {
        sets: [
          "tolerations",
          '[{"key":"kept"},{"key":"etcd","operator":"Exists"},{"key":"dedicated","operator":"Exists"}]',
        ],
      },
    ],
    "an Addon's pod, in its file": [
      [
        addon("site", ["Deployment"]),
        workload("Deployment", "web", false, ofAddon("site")),
        pod("web", POD.unscheduled()),
        tainted,
      ],
      "does not tolerate",
      { subject: "Addon/site", mentions: "manifests/site.yaml" },
    ],
    "Cilium's own taint, with no Cilium": [
      [troubled(POD.unscheduled()), node("server-1", ["node.cilium.io/agent-not-ready:NoSchedule"])],
      "agent-not-ready",
      { mentions: "kubectl taint", omits: "Add tolerations" },
    ],
  },
  silent: {
    "a worker that is only cordoned": [
      [troubled(POD.unscheduled()), tainted, node("agent-1", [], { spec: { unschedulable: true } })],
      "node-cordoned",
    ],
  },
});
