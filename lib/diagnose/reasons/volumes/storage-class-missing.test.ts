import { claim, failing, MOUNTS_DATA, named, node, POD, storageClass, testReason, troubled, UNBOUND } from "@/fixtures";
import { storageClassMissing } from "./storage-class-missing";

const waits = troubled(UNBOUND, { spec: MOUNTS_DATA, overrides: { persistence: { storageClass: "fast" } } });
const local = storageClass("local-path", "rancher.io/local-path");

testReason(storageClassMissing, {
  fires: {
    "a class that does not exist": [
      [waits, claim({ storageClassName: "fast" }), local],
      "names the StorageClass fast, which does not exist",
      { sets: ["persistence.storageClass", "local-path"], mentions: "kubectl delete pvc data" },
    ],
    "no default": [
      [waits, claim({}), local],
      "has no default",
      { mentions: "kubectl annotate storageclass local-path" },
    ],
    "no storage at all": [[waits, claim({})], "has no default", { mentions: "Install a provisioner" }],
    "a named class and no storage, with no value to set yet": [
      [waits, claim({ storageClassName: "fast" })],
      "names the StorageClass fast",
      { mentions: "set persistence.storageClass" },
    ],
    "a class whose chart is stuck": [
      [waits, claim({ storageClassName: "longhorn" }), failing("boom", named("longhorn"))],
      "longhorn",
      { blockedBy: "longhorn" },
    ],
  },
  silent: {
    "a claim that waits for its pod": [
      [troubled(POD.unscheduled(), { spec: MOUNTS_DATA }), claim({}), node("server-1", ["a:NoSchedule"])],
      "taint-not-tolerated",
    ],
    "a class that exists": [[waits, claim({ storageClassName: "local-path" }), local], "claim-unbound"],
  },
});
