import { chart, failing, LOST, object, oldCrd, POD, run, testRule } from "@/e2e/support/diagnose";
import { namespaceMissing } from "./namespace-missing";

const target = chart({ targetNamespace: "apps" });
const ERROR = 'create: failed to create: namespaces "apps" not found';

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
    "a lost log": [run(target, POD.crashing(), LOST), "apps does not exist"],
  },
  silent: {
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
