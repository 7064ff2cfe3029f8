import { claim, MOUNTS_DATA, POD, testReason, troubled, UNBOUND } from "@/fixtures";
import { claimMissing } from "./claim-missing";

const missing = (name: string, state: string) =>
  troubled(POD.unscheduled(`persistentvolumeclaim "${name}" ${state}`), {
    overrides: { persistence: { existingClaim: name } },
  });

testReason(claimMissing, {
  fires: {
    "a slip in existingClaim": [
      [missing("date", "not found"), claim({})],
      "its claim date does not exist in kube-system",
      { sets: ["persistence.existingClaim", "data"] },
    ],
    "a claim on its way out": [missing("data", "is being deleted"), "is being deleted", { mentions: "Retain" }],
  },
  silent: {
    "a claim that is only unbound": [[troubled(UNBOUND, { spec: MOUNTS_DATA }), claim({})], "storage-class-missing"],
  },
});
