import {
  aborted,
  chart,
  created,
  failing,
  GAVE_UP,
  jobOf,
  LOST,
  object,
  oldCrd,
  POD,
  record,
  run,
  testRule,
} from "@/fixtures";
import { namespaceMissing } from "./namespace-missing";

const target = chart({ targetNamespace: "apps" });
const ERROR = 'create: failed to create: namespaces "apps" not found';
const justCreated = object("v1", "Namespace", "/apps", created(0.5));

testRule(namespaceMissing, {
  fires: {
    "the target": [failing(ERROR, target), "apps does not exist", { fixes: ["createNamespace", "create-namespace"] }],
    "a controller without createNamespace": [
      [failing(ERROR, target), oldCrd("chart")],
      "apps",
      { fixes: ["create-namespace"] },
    ],
    "a namespace that a template names": [
      failing('server-side apply failed for object other/a /v1, Kind=Secret: namespaces "other" not found'),
      "other",
      { fixes: ["create-namespace"] },
    ],
    "a namespace that came after the Job gave up": [
      [failing(ERROR, target), jobOf(target, GAVE_UP), justCreated],
      "but does now",
      { fixes: ["rerun"] },
    ],
    "a namespace that came after an abort": [[aborted(ERROR), justCreated], "but does now"],
    "a lost log": [run(target, POD.crashing(), LOST), "apps does not exist"],
  },
  silent: {
    "a namespace created since the crash": [[failing(ERROR, target), justCreated], "working"],
    "a namespace created since the release failed": [
      [failing(ERROR), record(1, "failed", { description: ERROR }), justCreated],
      "working",
    ],
    "a lost log, where the namespace exists": [
      [run(target, POD.crashing(), LOST), object("v1", "Namespace", "/apps")],
      "helm-failed",
    ],
    "a lost log, where namespaces cannot be read": [
      run(target, POD.crashing(), LOST),
      "helm-failed",
      { without: ["Namespace"] },
    ],
  },
});
