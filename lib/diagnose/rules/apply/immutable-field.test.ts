import { aborted, chart, created, edited, failing, installed, POD, record, run, testRule } from "@/fixtures";
import { immutableField } from "./immutable-field";

const SELECTOR =
  'Deployment.apps "web" is invalid: spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: field is immutable';

testRule(immutableField, {
  fires: {
    "Helm 3, in the log": [
      failing(`Error: UPGRADE FAILED: cannot patch "web" with kind Deployment: ${SELECTOR}`),
      "spec.selector of Deployment web",
    ],
    "Helm 4, in the record": [
      aborted(`server-side apply failed for object apps/web apps/v1, Kind=Deployment: ${SELECTOR}`),
      "Deployment web",
      { mentions: "policy is abort" },
    ],
    "the configmap driver": [aborted(SELECTOR, { kind: "ConfigMap" }), "spec.selector"],
    "a record with no Job": [[chart(), record(2, "failed", { description: SELECTOR })], "spec.selector"],
    "a StatefulSet": [
      aborted(
        `StatefulSet.apps "db" is invalid: spec: Forbidden: updates to statefulset spec for fields other than 'replicas' are forbidden`,
      ),
      "StatefulSet db",
    ],
    "a volume that cannot grow": [
      aborted('persistentvolumeclaims "data" is forbidden: only dynamically provisioned pvc can be resized'),
      "data",
    ],
  },
  silent: {
    "a failure that a later revision fixed": [
      [installed(), record(1, "failed", { description: SELECTOR }), record(2, "deployed")],
      "healthy",
    ],
    "the first try of a new spec": [
      [
        run(chart({}, edited(1)), POD.running(0.1), undefined, created(0.5)),
        record(2, "failed", { description: SELECTOR }),
      ],
      "working",
    ],
  },
});
