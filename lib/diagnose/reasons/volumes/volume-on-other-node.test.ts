import { claim, MOUNTS_DATA, node, object, POD, testReason, troubled } from "@/fixtures";
import { volumeOnOtherNode } from "./volume-on-other-node";

const tiedTo = (name: string) => [
  troubled(POD.unscheduled("1 node(s) didn't match PersistentVolume's node affinity"), { spec: MOUNTS_DATA }),
  claim({ volumeName: "pv" }),
  object("v1", "PersistentVolume", "/pv", {
    spec: {
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: "host", operator: "In", values: [name] }] }] },
      },
    },
  }),
];

testReason(volumeOnOtherNode, {
  fires: {
    "a node that was renamed": [tiedTo("old-name"), "tied to old-name", { mentions: "node-name" }],
  },
  silent: {
    "a node that is there, and tainted": [
      [tiedTo("server-1"), node("server-1", ["a:NoSchedule"], { metadata: { labels: { host: "server-1" } } })],
      "taint-not-tolerated",
    ],
  },
});
