import {
  type Scene,
  ago,
  oldCrd,
  UNMANAGED,
  chart,
  COMPLETE,
  earlierRuns,
  failing,
  failingRepo,
  GET_INDEX,
  installed,
  LOST,
  POD,
  record,
  run,
  testRule,
} from "@/fixtures";
import { releaseWedged } from "./release-wedged";

const pending = [record(1, "deployed"), record(2, "pending-upgrade", { minutes: 10 })];

const justMismatched = (): Scene => [
  run(chart(), POD.done("Current release revision 2 does not match expected revision 1"), undefined, {
    status: { completionTime: ago(0.5), conditions: [{ type: "Complete", status: "True" }] },
  }),
  pending,
];

testRule(releaseWedged, {
  fires: {
    "a mismatch under a controller that does not repair": [
      [justMismatched(), oldCrd("failurePolicy")],
      "pending-upgrade",
    ],
    "a chart marked unmanaged while Helm ran": [
      [chart({}, UNMANAGED), pending],
      "while the chart is unmanaged",
      { outcome: "release-wedged chart-unmanaged" },
    ],
    "an upgrade in progress for ever": [
      [failing("Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress"), pending],
      "stuck in pending-upgrade",
      { mentions: "kubectl delete secret sh.helm.release.v1.web.v2" },
    ],
    "a name in use, in Helm 3": [
      [failing("cannot re-use a name that is still in use"), record(1, "superseded")],
      "superseded",
      { mentions: "helm rollback web 1" },
    ],
    "a name in use, in Helm 4": [
      [failing("release name check failed: cannot reuse a name that is still in use"), record(1, "uninstalling")],
      "uninstalling",
    ],
    "an image without the set-status plugin": [
      [failing('Error: unknown command "set-status" for "helm"'), record(1, "pending-install")],
      "pending-install",
    ],
    "an exit 0 on a mismatch": [
      [
        run(chart(), POD.done("Current release revision 2 does not match expected revision 1"), undefined, COMPLETE),
        pending,
      ],
      "pending-upgrade",
    ],
    "the moment between two such runs": [[chart(), pending, earlierRuns(0.3, 0.1)], "pending-upgrade"],
    "a crash that left the record alone, with its log lost": [
      [run(chart(), POD.crashing(), LOST), pending],
      "pending-upgrade",
    ],
  },
  silent: {
    "a release that the controller is about to repair": [justMismatched(), "working"],
    "Helm run by hand on an unmanaged chart": [
      [chart({}, UNMANAGED), record(2, "pending-upgrade", { minutes: 1 })],
      "chart-unmanaged",
    ],
    "an upgrade under way": [
      [run(chart(), POD.running(1)), record(2, "pending-upgrade", { minutes: 1 }), earlierRuns(15, 10)],
      "working",
    ],
    "someone running Helm by hand": [[installed(), record(2, "pending-upgrade", { minutes: 1 })], "working"],
    "a run that fails before it gets to the release": [[failingRepo(`${GET_INDEX} EOF`), pending], "repo-unreachable"],
  },
});
