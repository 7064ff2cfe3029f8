import { type Scene, aborted, oldCrd, testRule } from "@/fixtures";
import { fieldConflict } from "./field-conflict";

const conflict = (detail: string): Scene =>
  aborted(`conflict occurred while applying object apps/web /v1, Kind=Secret: Apply failed with ${detail}`);

testRule(fieldConflict, {
  fires: {
    "one field": [
      conflict('1 conflict: conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas'),
      "kubectl has set .spec.replicas of Secret web",
      { fixes: ["forceConflicts"] },
    ],
    "several fields": [
      conflict('2 conflicts: conflicts with "kubectl-patch" using v1:\n- .data.a\n- .data.c'),
      ".data.a and .data.c",
    ],
    "fields of two objects": [
      conflict(
        '1 conflict: conflict with "kubectl-create" using v1: .data.a && conflict occurred while applying object apps/data /v1, Kind=PersistentVolumeClaim: Apply failed with 1 conflict: conflict with "kubectl-edit" using v1: .spec.resources.requests.storage',
      ),
      "kubectl-create has set .data.a of Secret web, and Helm may not overwrite it. The same goes for PersistentVolumeClaim data",
    ],
    "a controller without forceConflicts": [
      [conflict('1 conflict: conflict with "kubectl" using v1: .data.a'), oldCrd("chart")],
      "kubectl",
      { fixes: ["value"] },
    ],
  },
  silent: {
    "a lost race for an object": [
      aborted('Operation cannot be fulfilled on services "web": the object has been modified'),
      "helm-failed",
    ],
  },
});
