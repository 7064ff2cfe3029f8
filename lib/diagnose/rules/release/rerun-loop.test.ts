import { chart, edited, installed, POD, revisions, run, testRule, workload } from "@/fixtures";
import { rerunLoop } from "./rerun-loop";

const again = ["superseded", "superseded", "superseded", "superseded", "deployed"];
const failures = ["deployed", "failed", "failed", "failed", "failed"];
const INVALID = 'Service "web" is invalid: spec.ports[0].port: Invalid value: 70000';
const old = chart({ jobImage: "rancher/klipper-helm:v0.9.8-build20250709" });
const retrying = chart({ failurePolicy: "retry" });

testRule(rerunLoop, {
  fires: {
    "an old image, between two Jobs": [[old, revisions(again)], "job image is older"],
    "an old image, during a run": [
      [run(old, POD.running(0.1)), revisions([...again, "pending-upgrade"])],
      "job image is older",
    ],
    "a controller that replaces sound Jobs": [
      [installed(), revisions(again)],
      "no change to the chart",
      { fixes: [], mentions: "newest patch release" },
    ],
    "a second controller": [
      [
        installed(),
        revisions(again),
        workload("Deployment", "own", true, {
          spec: { template: { spec: { containers: [{ name: "a", image: "rancher/helm-controller:v0.17.1" }] } } },
        }),
      ],
      "no change to the chart",
      { mentions: "kube-system/own runs a second helm-controller" },
    ],
    "a retry of a failing upgrade": [
      [retrying, revisions(failures, INVALID)],
      "over and over",
      { outcome: "resource-invalid rerun-loop", fixes: [] },
    ],
    "the same, caught during the next upgrade": [
      [run(retrying, POD.running(0.1)), revisions([...failures, "pending-upgrade"], INVALID)],
      "over and over",
      { outcome: "resource-invalid rerun-loop" },
    ],
  },
  silent: {
    "a loop that has ended": [[installed(), revisions(again, "", 5)], "healthy"],
    "a person's quick edits": [[installed(chart({}, edited(0.25))), revisions(again)], "healthy"],
    "the same in a dump without managedFields": [
      [installed(chart({}, { metadata: { managedFields: null, generation: 5 } })), revisions(again)],
      "healthy",
    ],
    "four revisions": [[installed(), revisions(again.slice(1))], "healthy"],
  },
});
