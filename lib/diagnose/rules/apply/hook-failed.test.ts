import {
  aborted,
  chart,
  created,
  edited,
  exited,
  failing,
  INSTALL_POD,
  logOf,
  object,
  POD,
  pod,
  record,
  run,
  testRule,
  traced,
} from "@/fixtures";
import { hookFailed } from "./hook-failed";

const hook = {
  name: "migrate",
  kind: "Job",
  events: ["pre-upgrade"],
  manifest: "kind: Job\nmetadata: {name: migrate}",
  last_run: { phase: "Failed" },
};
const hookJob = object("batch/v1", "Job", "migrate");
const hookPod = pod(
  "migrate",
  { metadata: { labels: { "job-name": "migrate" } } },
  POD.container("Failed", { state: exited(1) }),
);

const retried = (editedAt: number) => [
  run(chart({ failurePolicy: "retry" }, edited(editedAt)), POD.running(1), undefined, created(1)),
  record(2, "failed", {
    minutes: 6,
    description: 'Upgrade "web" failed: pre-upgrade hooks failed: timed out waiting for the condition',
  }),
  record(3, "pending-upgrade", { minutes: 1 }),
];

testRule(hookFailed, {
  fires: {
    "a retry of the same spec that is still running": [retried(10), "did not finish in time"],

    "a Job, with its log": [
      [
        aborted("pre-upgrade hooks failed: 1 error occurred:\n\t* job migrate failed: BackoffLimitExceeded", {
          body: { hooks: [hook] },
        }),
        hookJob,
        hookPod,
        logOf(hookPod, "no such table"),
      ],
      "The pre-upgrade hook migrate failed",
      { mentions: "no such table" },
    ],
    "a Job in Helm 4": [
      failing(
        "failed pre-install: resource Job/apps/migrate not ready. status: Failed, message: Job Failed. failed: 1/1",
      ),
      "hook failed",
      { fixes: ["rerun"] },
    ],
    "a timeout in Helm 3": [
      failing("failed post-install: 1 error occurred:\n\t* timed out waiting for the condition"),
      "did not finish in time",
      { fixes: ["timeout", "rerun"] },
    ],
    "a timeout in Helm 4": [
      failing(
        "failed post-install: resource Job/apps/a not ready. status: InProgress, message: Job in progress\ncontext deadline exceeded",
      ),
      "did not finish in time",
    ],
    "a reinstall caught half way": [
      [
        run(chart(), POD.running(0.1, exited(1)), traced("")),
        logOf(INSTALL_POD, traced("Error: INSTALLATION FAILED: failed pre-install: job a failed"), true),
        record(1, "pending-install", { minutes: 0 }),
      ],
      "pre-install hook a failed",
    ],
  },
  silent: {
    "a retry with a new spec": [retried(2), "working"],

    "a hook that is still within its timeout": [
      [run(chart({ timeout: "20m" }), POD.running(15)), record(1, "pending-install", { minutes: 15 })],
      "working",
    ],
  },
});
