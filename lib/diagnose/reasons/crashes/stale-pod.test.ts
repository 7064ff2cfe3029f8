import { patched, POD, testReason, troubled } from "@/fixtures";
import { stalePod } from "./stale-pod";

const ofRevision = (hash: string) =>
  troubled(patched(POD.crashing(), { metadata: { labels: { "controller-revision-hash": hash } } }), {
    kind: "StatefulSet",
    owner: { status: { updateRevision: "new" } },
  });

testReason(stalePod, {
  fires: {
    "a pod that outlives the fix": [
      ofRevision("old"),
      "is of an earlier template",
      { mentions: "kubectl delete pod web-x1" },
    ],
  },
  silent: {
    "a pod of the current template": [ofRevision("new"), "crash-loop"],
  },
});
