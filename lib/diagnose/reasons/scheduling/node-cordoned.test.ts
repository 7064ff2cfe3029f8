import { claim, MOUNTS_DATA, node, object, POD, testReason, troubled } from "@/fixtures";
import { nodeCordoned } from "./node-cordoned";

const cordoned = node("server-1", [], { spec: { unschedulable: true } });
const nodeAffinity = {
  required: { nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: ["server-1"] }] }] },
};

testReason(nodeCordoned, {
  fires: {
    "the node that holds its volume, though another is free": [
      [
        troubled(POD.unscheduled("1 node(s) were unschedulable"), { spec: MOUNTS_DATA }),
        cordoned,
        node("agent-1"),
        claim({ volumeName: "pv" }),
        object("v1", "PersistentVolume", "/pv", { spec: { nodeAffinity } }),
      ],
      "server-1 is cordoned",
      { mentions: "kubectl uncordon server-1" },
    ],
  },
  silent: {
    "a pod that runs there": [[troubled(POD.running(1)), cordoned], "working"],
  },
});
