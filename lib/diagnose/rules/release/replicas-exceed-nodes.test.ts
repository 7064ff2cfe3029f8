import { condition, keeping, neighbour, node, testRule } from "@/fixtures";
import { replicasExceedNodes } from "./replicas-exceed-nodes";

const owner = { spec: { replicas: 2 }, status: { replicas: 2, updatedReplicas: 2, readyReplicas: 1 } };
const two = keeping("podAntiAffinity", "web", { owner, values: { replicas: 2 } });

testRule(replicasExceedNodes, {
  fires: {
    "a second replica on one node": [
      [two, neighbour("web-0", { app: "web" })],
      "works, but its 2 replicas may not share a node",
      { fixes: ["value"], mentions: "set replicas to 1" },
    ],
  },
  silent: {
    "a rollout that its old pod blocks": [
      [two, neighbour("web-0", { app: "web", "pod-template-hash": "old" })],
      "workload-unready",
    ],
    "a second node that is down": [
      [
        two,
        neighbour("web-0", { app: "web" }),
        node("agent-1", ["node.kubernetes.io/unreachable:NoSchedule"], condition("Ready", "Unknown"), {
          metadata: { labels: { "kubernetes.io/os": "other" } },
        }),
      ],
      "workload-unready",
    ],
    "another app in the way": [
      [keeping("podAntiAffinity", "db", { owner }), neighbour("db-0", { app: "db" })],
      "workload-unready",
    ],
  },
});
