import { event, killedAfter, testReason, troubled, WEB_POD } from "@/fixtures";
import { killedByProbe } from "./killed-by-probe";

const livenessProbe = { httpGet: { port: 8080 }, initialDelaySeconds: 5 };
const probed = { container: { livenessProbe }, values: { livenessProbe } };
const failed = (error: string) => event(WEB_POD, "Unhealthy", `Liveness probe failed: ${error}`);

testReason(killedByProbe, {
  fires: {
    "a slow start": [
      [
        troubled(killedAfter(35), probed),
        failed('Get "http://10.42.0.5:8080/": dial tcp 10.42.0.5:8080: connect: connection refused'),
      ],
      "killed by its liveness probe, which allows 35 s",
      { sets: ["livenessProbe.initialDelaySeconds", "120"] },
    ],
    "a program that stops cleanly": [
      [troubled(killedAfter(35, 0), probed), failed("context deadline exceeded")],
      "liveness probe",
      { sets: ["livenessProbe.timeoutSeconds", "5"] },
    ],
    "expired Events": [
      troubled(killedAfter(65), probed),
      "liveness probe",
      { sets: ["livenessProbe.initialDelaySeconds", "120"] },
    ],
    "the wrong port": [
      [troubled(killedAfter(35), { ...probed, log: "Listening on 0.0.0.0:3000" }), failed("connection refused")],
      "liveness probe",
      { mentions: "listens on port 3000, and the probe calls port 8080", sets: ["livenessProbe.httpGet.port", "3000"] },
    ],
  },
  silent: {
    "a crash of the program's own": [
      [troubled(killedAfter(40, 1), probed), failed("connection refused")],
      "crash-loop",
    ],
    "a kill before the probe could fail": [
      [troubled(killedAfter(3), probed), failed("connection refused")],
      "crash-loop",
    ],
  },
});
