import { CREATING, event, object, ofRelease, pod, POD, testReason, troubled, WEB_POD, workload } from "@/fixtures";
import { configMissing } from "./config-missing";

const NO_SECRET = POD.waiting("CreateContainerConfigError", 'secret "db" not found');
const mounts = troubled(CREATING, { spec: { volumes: [{ name: "c", configMap: { name: "site" } }] } });

testReason(configMissing, {
  fires: {
    "a Secret beside the HelmChart's values": [
      troubled(NO_SECRET, {
        container: { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "user" } } }] },
        overrides: { auth: { existingSecret: "db" } },
      }),
      "the Secret db does not exist in kube-system",
      { sets: ["auth.existingSecret"], mentions: "--from-file=user=FILE" },
    ],
    "a mounted ConfigMap": [
      [mounts, event(WEB_POD, "FailedMount", 'MountVolume.SetUp failed for volume "c" : configmap "site" not found')],
      "the ConfigMap site",
    ],
    "one whose Events have expired": [mounts, "the ConfigMap site"],
  },
  silent: {
    "one that exists": [[mounts, object("v1", "ConfigMap", "site")], "working"],
    "one that a crashing workload of the release would make": [
      [troubled(NO_SECRET), workload("Deployment", "maker", false, ofRelease("web")), pod("maker", POD.crashing())],
      "crash-loop",
    ],
  },
});
