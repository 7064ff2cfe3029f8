import { node, POD, testReason, troubled } from "@/fixtures";
import { nodeSelectorUnmatched } from "./node-selector-unmatched";

const REFUSED = POD.unscheduled("0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.");
const selecting = (nodeSelector: Record<string, string>) =>
  troubled(REFUSED, { spec: { nodeSelector }, overrides: { nodeSelector } });
const requiring = (...terms: Record<string, string | string[]>[][]) =>
  troubled(REFUSED, {
    spec: {
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })),
          },
        },
      },
    },
  });

testReason(nodeSelectorUnmatched, {
  fires: {
    "a label that no node has": [
      selecting({ disk: "nvme" }),
      "lacks the label disk=nvme",
      { sets: ["nodeSelector", "null"], mentions: "kubectl label node server-1 disk=nvme" },
    ],
    "a label that the chart asks for by default": [
      troubled(REFUSED, { spec: { nodeSelector: { disk: "nvme" } }, values: { nodeSelector: { disk: "nvme" } } }),
      "lacks the label disk=nvme",
      { sets: ["nodeSelector", '{"disk":null}'] },
    ],
    "kubeadm's empty value": [
      selecting({ "node-role.kubernetes.io/control-plane": "" }),
      'has node-role.kubernetes.io/control-plane="true"',
      { sets: ["nodeSelector", '{"node-role.kubernetes.io/control-plane":"true"}'], omits: "kubectl label" },
    ],
    "a label that was renamed": [
      troubled(REFUSED, { spec: { nodeSelector: { "node-role.kubernetes.io/master": "true" } } }),
      "master",
      { mentions: "Ask for node-role.kubernetes.io/control-plane" },
    ],
    "required affinity": [requiring([{ key: "zone", operator: "In", values: ["a"] }]), "fails the rule zone in (a)"],
  },
  silent: {
    "a second term that matches": [
      requiring([{ key: "zone", operator: "Exists" }], [{ key: "kubernetes.io/os", operator: "Exists" }]),
      "not-scheduled",
    ],
    "the right node, tainted": [
      [selecting({ disk: "nvme" }), node("agent-1", ["gpu:NoSchedule"], { metadata: { labels: { disk: "nvme" } } })],
      "taint-not-tolerated",
    ],
    "a new pod": [troubled(REFUSED, { spec: { nodeSelector: { disk: "nvme" } }, minutes: 1 }), "working"],
  },
});
