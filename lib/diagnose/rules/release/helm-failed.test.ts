import {
  chart,
  created,
  exited,
  failing,
  GAVE_UP,
  INSTALL_POD,
  installed,
  JOB,
  jobOf,
  logOf,
  LOST,
  POD,
  podOf,
  record,
  run,
  testRule,
  traced,
} from "@/e2e/support/diagnose";
import { helmFailed } from "./helm-failed";

testRule(helmFailed, {
  fires: {
    "an unknown error": [failing("invalid chart apiVersion"), "Helm failed: invalid chart apiVersion"],
    "a lost log": [run(chart(), POD.crashing(), LOST), "could not be read"],
    "a lost log, with the next attempt running": [
      run(chart(), POD.running(0.1, exited(1)), traced("Hang tight")),
      "could not be read",
    ],
    "a log that began anew after the pod was read": [
      [run(chart(), POD.crashing(), traced("Hang tight")), logOf(INSTALL_POD, traced("Error: boom"), true)],
      "Helm failed: boom",
    ],
    "a kill for memory": [
      run(chart(), POD.crashing({ exitCode: 137, reason: "OOMKilled" }), traced("")),
      "out of memory",
    ],
    "a Job that gave up": [[chart(), jobOf(chart(), GAVE_UP)], "could not be read", { mentions: "Run it again" }],
  },
  silent: {
    "restarts before a success": [
      [
        installed(),
        podOf(JOB, POD.container("Succeeded", { state: exited(0), lastState: exited(1) })),
        logOf(INSTALL_POD, traced("Error: boom"), true),
      ],
      "healthy",
    ],
    "an attempt that has just deployed": [
      [
        run(chart(), POD.running(0.2, exited(1))),
        logOf(INSTALL_POD, traced("Error: boom"), true),
        record(1, "deployed", { minutes: 0.1 }),
      ],
      "working",
    ],
    "the pod of an earlier Job": [
      [failing("boom"), jobOf(chart(), created(0.1), { metadata: { uid: "new" } })],
      "working",
    ],
  },
});
