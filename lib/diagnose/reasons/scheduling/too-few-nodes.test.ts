import { keeping, pod, POD, testReason } from "@/fixtures";
import { tooFewNodes } from "./too-few-nodes";

const three = keeping("podAntiAffinity", "web", {
  kind: "StatefulSet",
  owner: { spec: { replicas: 3 } },
  values: { server: { replicas: 3 }, ui: { replicas: 3 } },
});
const first = (state: ReturnType<typeof POD.running>) =>
  pod("web", state, { metadata: { name: "web-0", uid: "first" } });

testReason(tooFewNodes, {
  fires: {
    "a quorum that never forms": [
      [three, first(POD.running(5))],
      "its 3 replicas may not share a node, and there is room for only 1",
      { sets: ["server.replicas", "1"] },
    ],
  },
  silent: {
    "the crash of the one that has a node": [[three, first(POD.crashing())], "crash-loop"],
  },
});
