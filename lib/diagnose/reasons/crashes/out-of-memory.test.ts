import { event, killedAfter, POD, testReason, troubled, WEB_POD } from "@/fixtures";
import { outOfMemory } from "./out-of-memory";

const resources = { limits: { memory: "256Mi" } };
const limited = { container: { resources }, values: { web: { resources }, metrics: { resources } } };

testReason(outOfMemory, {
  fires: {
    "a kill at the limit": [
      troubled(POD.crashing({ reason: "OOMKilled" }), limited),
      "at its limit of 256Mi",
      { sets: ["web.resources.limits.memory", "512Mi"] },
    ],
    "a bare exit 137": [
      troubled(killedAfter(2), limited),
      "most likely at its memory limit",
      { sets: ["web.resources.limits.memory", "512Mi"] },
    ],
    "no limit": [troubled(POD.crashing({ reason: "OOMKilled" })), "it has no limit", { mentions: "server-1 itself" }],
  },
  silent: {
    "a kill by the probe": [
      [
        troubled(killedAfter(60), { container: { resources, livenessProbe: {} } }),
        event(WEB_POD, "Unhealthy", "Liveness probe failed: no"),
      ],
      "killed-by-probe",
    ],
  },
});
