import { CREATING, deleted, event, patched, POD, testReason, troubled, WEB_POD } from "@/fixtures";
import { rolloutStalled } from "./rollout-stalled";

testReason(rolloutStalled, {
  fires: {
    "a pull that takes too long": [
      [troubled(CREATING, { minutes: 11 }), event(WEB_POD, "Pulling", "Pulling image")],
      "still pulling an image",
    ],
    "an old pod that stays": [
      troubled(patched(POD.running(20), deleted(12, "example.test/hold")), { minutes: 20 }),
      "does not go away",
      { mentions: "example.test/hold" },
    ],
  },
  silent: {
    "a rollout within its deadline": [troubled(CREATING), "working"],
  },
});
