import {
  chart,
  COMPLETE,
  earlierRuns,
  exited,
  INSTALL_POD,
  installed,
  logOf,
  LOST,
  POD,
  record,
  run,
  testRule,
  traced,
} from "@/fixtures";
import { releaseMissing } from "./release-missing";

const finished = run(chart(), POD.done(), undefined, COMPLETE);

testRule(releaseMissing, {
  fires: {
    "a release uninstalled by hand": [finished, "no release kube-system/web"],
    "history that was kept": [[finished, record(1, "uninstalled")], "no release"],
    "Jobs that keep ending with nothing done": [[chart(), earlierRuns(0.5, 0.3, 0.1)], "no release"],
  },
  silent: {
    "a release in the target namespace": [
      installed(chart({ targetNamespace: "apps" }), { namespace: "apps" }),
      "healthy",
    ],
    "the configmap driver": [installed(chart({ driver: "configmap" }), { kind: "ConfigMap" }), "healthy"],
    "Secrets that cannot be read": [finished, "unknown", { without: ["Secret"] }],
    "an old error behind a lost log": [
      [
        run(chart(), POD.container("Succeeded", { state: exited(0), lastState: exited(1) }), LOST, COMPLETE),
        logOf(INSTALL_POD, traced("Error: boom"), true),
        record(2, "pending-upgrade", { minutes: 1 }),
      ],
      "working",
    ],
  },
});
