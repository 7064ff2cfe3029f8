import { chart, condition, JOB, jobOf, node, POD, run, testRule } from "@/fixtures";
import { runStalled } from "./run-stalled";

testRule(runStalled, {
  fires: {
    "a Job without a pod": [[chart(), JOB], "the Job to create its pod"],
    "a suspended Job": [[chart(), jobOf(chart(), { spec: { suspend: true } })], "the Job is suspended"],
    "a pod on a dead node": [
      [run(chart(), POD.waiting("ContainerCreating")), node("server-1", [], condition("Ready", "Unknown"))],
      "server-1 is down",
    ],
    "a Helm past its timeout": [run(chart(), POD.running(8)), "Helm to finish"],
  },
  silent: {
    "a Helm within its timeout": [run(chart(), POD.running(4)), "working"],
    "Events that cannot be read": [[chart(), JOB], "unknown", { without: ["Event"] }],
  },
});
