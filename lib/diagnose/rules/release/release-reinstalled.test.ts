import {
  type Scene,
  chart,
  COMPLETE,
  created,
  edited,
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
} from "@/fixtures";
import { releaseReinstalled } from "./release-reinstalled";

const REINSTALL = "Uninstalling failed helm chart\nInstalling helm chart";
const ending = (message: string): Scene => [installed(), podOf(JOB, POD.done(message))];
const firstJobFailing = run(chart(), POD.crashing({ message: REINSTALL }), undefined, created(30));
const firstJobDone = [ending(REINSTALL), jobOf(chart(), COMPLETE, created(30))];
const deployment = workload("Deployment", "web", true, ofRelease("web"));

const completed = (minutes: number): Scene => event(JOB, "Completed", "Job completed", minutes);
const failingSince = (minutes: number, owner = chart()): Scene =>
  run(owner, POD.crashing({ message: REINSTALL }), undefined, created(minutes));
const FAILED_TOO = "helm-failed release-reinstalled";
const upgraded = chart({}, edited(26), { metadata: { generation: 2 } });

testRule(releaseReinstalled, {
  fires: {
    "a reinstall": [ending(REINSTALL), "uninstalled it", { fixes: ["safer-policy"] }],
    "an old image's wording": [ending("Uninstalling failed helm_v3 chart\nInstalling helm_v3 chart"), "uninstalled it"],
    "a reinstall that failed too": [
      run(chart(), POD.crashing({ message: REINSTALL })),
      "was uninstalled",
      { outcome: "helm-failed release-reinstalled", mentions: "Nothing shows whether" },
    ],
    "an upgrade of a release whose Job had stayed complete": [
      [failingSince(26, upgraded), completed(29)],
      "was uninstalled",
      { outcome: FAILED_TOO, mentions: "What it held is gone" },
    ],
    "an edit of a chart that may never have deployed": [
      [failingSince(26, upgraded), completed(26)],
      "was uninstalled",
      { outcome: FAILED_TOO, mentions: "If it had" },
    ],
    "a first install that takes objects over": [
      failingSince(30, chart({ takeOwnership: true })),
      "was uninstalled",
      { outcome: FAILED_TOO, mentions: "or had adopted" },
    ],
    "a first Job that met a release made by hand": [
      [firstJobFailing, deployment, event(deployment, "ScalingReplicaSet", "Scaled up", 45)],
      "was uninstalled",
      { outcome: FAILED_TOO, mentions: "What it held is gone" },
    ],
    "a first Job in a cluster that could have held the release": [
      [firstJobDone, node("server-1", [], created(600))],
      "uninstalled it",
    ],
  },
  silent: {
    "an upgrade": [ending("Upgrading helm chart"), "healthy"],
    "a first install that keeps failing": [firstJobFailing, "helm-failed"],
    "a first Job that was replaced at once": [[failingSince(29.5), completed(29.5)], "helm-failed"],
    "the same after a slow pull": [
      [failingSince(20), event(JOB, "SuccessfulCreate", "Created pod", 30), completed(20)],
      "helm-failed",
    ],
    "a first boot's second try": [firstJobDone, "healthy"],
  },
});
