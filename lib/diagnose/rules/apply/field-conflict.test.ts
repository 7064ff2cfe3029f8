import { type Scene, aborted, oldCrd, testRule } from "@/e2e/support/diagnose";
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
