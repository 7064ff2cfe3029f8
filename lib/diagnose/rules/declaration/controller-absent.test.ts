import { annotated, chart, created, earlierRuns, edited, event, installed, node, record, testRule } from "@/fixtures";
import { controllerAbsent } from "./controller-absent";

const disabled = node("server-1", [], annotated({ "k3s.io/node-args": '["server","--disable-helm-controller"]' }));

testRule(controllerAbsent, {
  fires: {
    "no Job for long": [chart(), "does not seem to be running"],
    "a disabled controller": [[chart(), disabled], "is disabled"],
    "another controller's claim": [
      chart({}, annotated({ "helmcharts.cattle.io/managed-by": "other" })),
      "claimed by the controller other",
      { fixes: ["remove-claim"] },
    ],
    "a new version that got no Job": [
      [installed(), chart({ version: "2.0.0" }, edited(5))],
      "No Job for the current spec",
    ],
    "the same in a dump without managedFields": [
      [installed(), chart({ version: "2.0.0" }, { metadata: { managedFields: null } })],
      "No Job",
    ],
    "new values that got no Job": [installed(chart({ valuesContent: "replicas: 2" }, edited(5))), "No Job"],
    "a Job that cannot be created": [[chart(), event(chart(), "ApplyJob", "", 2)], "keeps trying"],
  },
  silent: {
    "a new chart": [chart({}, created(1)), "working"],
    "the moment between two Jobs": [[chart(), record(1, "deployed"), earlierRuns(0.1)], "working"],
    "a job image that a webhook rewrote": [[installed(), chart({ jobImage: "rancher/klipper-helm:v1" })], "healthy"],
    "Jobs that cannot be read": [chart(), "unknown", { without: ["Job"] }],
  },
});
