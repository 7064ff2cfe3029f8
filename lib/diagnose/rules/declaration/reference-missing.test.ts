import { type Scene, chart, config, created, event, INSTALL_POD, object, POD, run, testRule } from "@/fixtures";
import { referenceMissing } from "./reference-missing";

const mounting = (spec: Parameters<typeof chart>[0]): Scene =>
  run(chart(spec), POD.waiting("ContainerCreating"), undefined, created(0.5));
const values = { name: "extra", keys: ["values.yaml"] };

testRule(referenceMissing, {
  fires: {
    "an absent login": [
      mounting({ authSecret: { name: "login" } }),
      "Secret kube-system/login does not exist",
      { mentions: "kubernetes.io/basic-auth" },
    ],
    "an absent CA": [mounting({ repoCAConfigMap: { name: "ca" } }), "ConfigMap kube-system/ca"],
    "a missing key": [
      [mounting({ valuesSecrets: [values] }), object("v1", "Secret", "extra", { data: { other: "" } })],
      "lacks the key values.yaml",
    ],
    "a Secret that the config names": [[mounting({}), config({ valuesSecrets: [values] })], "extra does not exist"],
    "a Secret in the target namespace": [
      [mounting({ dockerRegistrySecret: { name: "pull" } }), object("v1", "Secret", "apps/pull")],
      "kube-system/pull",
    ],
  },
  silent: {
    "an optional Secret": [mounting({ valuesSecrets: [{ ...values, ignoreUpdates: true }] }), "working"],
    "a Secret created since the Warning": [
      [
        mounting({ authSecret: { name: "login" } }),
        object("v1", "Secret", "login"),
        event(INSTALL_POD, "FailedMount", 'secret "login" not found'),
      ],
      "working",
    ],
    "Secrets that cannot be read": [mounting({ authSecret: { name: "login" } }), "working", { without: ["Secret"] }],
  },
});
