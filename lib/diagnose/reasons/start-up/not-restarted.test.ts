import { exited, POD, testReason, troubled } from "@/fixtures";
import { notRestarted } from "./not-restarted";

const LOST = POD.container("Running", { restartCount: 8, state: exited(255, { reason: "Unknown" }) });

testReason(notRestarted, {
  fires: { "a pod that stays Unknown": [troubled(LOST, { minutes: 30 }), "was lost when server-1"] },
  silent: { "a node that has just come back": [troubled(LOST, { minutes: 1 }), "working"] },
});
