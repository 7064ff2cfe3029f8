import {
  type Scene,
  chart,
  COMPLETE,
  created,
  event,
  installed,
  JOB,
  jobOf,
  node,
  ofRelease,
  POD,
  podOf,
  run,
  testRule,
  workload,
} from "@/e2e/support/diagnose";
import { releaseReinstalled } from "./release-reinstalled";

const REINSTALL = "Uninstalling failed helm chart\nInstalling helm chart";
const ending = (message: string): Scene => [installed(), podOf(JOB, POD.done(message))];
const firstJobFailing = run(chart(), POD.crashing({ message: REINSTALL }), undefined, created(30));
const firstJobDone = [ending(REINSTALL), jobOf(chart(), COMPLETE, created(30))];
const deployment = workload("Deployment", "web", true, ofRelease("web"));

testRule(releaseReinstalled, {
  fires: {
    "a reinstall": [ending(REINSTALL), "uninstalled it", { fixes: ["safer-policy"] }],
    "an old image's wording": [ending("Uninstalling failed helm_v3 chart\nInstalling helm_v3 chart"), "uninstalled it"],
    "a reinstall that failed too": [
      run(chart(), POD.crashing({ message: REINSTALL })),
      "was uninstalled",
      { outcome: "helm-failed release-reinstalled", mentions: "backup" },
    ],
    "a first Job that met a release made by hand": [
      [firstJobFailing, deployment, event(deployment, "ScalingReplicaSet", "Scaled up", 45)],
      "was uninstalled",
      { outcome: "helm-failed release-reinstalled" },
    ],
    "a first Job in a cluster that could have held the release": [
      [firstJobDone, node("server-1", [], created(600))],
      "uninstalled it",
    ],
  },
  silent: {
    "an upgrade": [ending("Upgrading helm chart"), "healthy"],
    "a first install that keeps failing": [firstJobFailing, "helm-failed"],
    "a first boot's second try": [firstJobDone, "healthy"],
  },
});
