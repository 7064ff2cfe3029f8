import { neighbour, node, patched, POD, testReason, troubled } from "@/fixtures";
import { insufficientResources } from "./insufficient-resources";

const asking = (requests: Record<string, string>, message = "0/1 nodes are available: 1 Insufficient cpu.") => [
  troubled(POD.unscheduled(message), {
    container: { resources: { requests } },
    overrides: { resources: { requests } },
  }),
  node("server-1", [], { status: { allocatable: { cpu: "2", memory: "4194304Ki", pods: "2" } } }),
];

testReason(insufficientResources, {
  fires: {
    "more than any node has": [
      asking({ memory: "200Gi" }),
      "asks for 200Gi memory, and server-1 has 4Gi in all",
      { sets: ["resources.requests.memory"], mentions: "HelmChart values" },
    ],
    "a node that others have filled": [
      [asking({ cpu: "500m" }), neighbour("shop/db", {}, { resources: { requests: { cpu: "1700m" } } })],
      "asks for 500m cpu, and server-1 has 300m of 2 free",
      { sets: ["resources.requests.cpu"], mentions: "shop/db: 1700m" },
    ],
    "a device that no node offers": [
      asking({ "nvidia.com/gpu": "1" }),
      "which no node offers",
      { mentions: "device plugin" },
    ],
    "a node with too many pods": [[asking({}), neighbour("a", {}), neighbour("b", {})], "runs 2 pods, and allows 2"],
  },
  silent: {
    "pods that have ended": [
      [
        asking({ cpu: "500m" }, "no reason"),
        patched(neighbour("a", {}, { resources: { requests: { cpu: "2" } } }), { status: { phase: "Succeeded" } }),
      ],
      "not-scheduled",
    ],
  },
});
