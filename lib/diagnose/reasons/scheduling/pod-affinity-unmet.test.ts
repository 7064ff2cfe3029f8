import { keeping, neighbour, POD, testReason, troubled } from "@/fixtures";
import { podAffinityUnmet } from "./pod-affinity-unmet";

testReason(podAffinityUnmet, {
  fires: {
    "a companion that is nowhere": [
      keeping("podAffinity", "db", { values: { affinity: {} } }),
      "with no pod that has app=db",
      { sets: ["affinity"] },
    ],
    "a rival that is everywhere": [
      [keeping("podAntiAffinity", "db"), neighbour("db-0", { app: "db" })],
      "kube-system/db-0, which the pod must avoid",
    ],
    "zones that the nodes lack": [
      troubled(POD.unscheduled("topology spread constraints (missing required label)"), {
        spec: { topologySpreadConstraints: [{ topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule" }] },
      }),
      "lacks the label zone",
      { mentions: "kubectl label node" },
    ],
  },
  silent: {
    "a rival in another namespace": [
      [keeping("podAntiAffinity", "db"), neighbour("shop/db-0", { app: "db" })],
      "not-scheduled",
    ],
  },
});
