import { POD, testReason, troubled } from "@/fixtures";
import { notScheduled } from "./not-scheduled";

testReason(notScheduled, {
  fires: {
    "another scheduler": [
      troubled(POD.unscheduled(""), { spec: { schedulerName: "volcano" }, overrides: { schedulerName: "volcano" } }),
      "the scheduler volcano has not looked",
      { sets: ["schedulerName"] },
    ],
    "a gate": [
      troubled(POD.unscheduled(""), { spec: { schedulingGates: [{ name: "quota" }] } }),
      "scheduling gate quota",
    ],
    "a reason of the scheduler's own": [
      troubled(POD.unscheduled("1 node(s) exceed max volume count. preemption: none")),
      "exceed max volume count",
    ],
  },
  silent: {
    "a new pod": [troubled(POD.unscheduled(""), { minutes: 1 }), "working"],
  },
});
