import { logEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { installAnewFix, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { BLOCKED_BY_RECORD, crashOf } from "@/lib/diagnose/subjects/helm-failure";
import { lastExitOf, runsCompletedSince } from "@/lib/diagnose/subjects/run";
import { DEFAULT_HELM_TIMEOUT, PATIENCE } from "@/lib/diagnose/subjects/wait";
import { recordKindOf, type Revision } from "@/lib/helm/revisions";
import { isUnmanaged } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { sh } from "@/lib/kube/text";
import { MINUTE, timeOf } from "@/lib/kube/time";
import type { Step } from "@/lib/site/step";

const UNFINISHED = /^(pending-|uninstalling$|superseded$)/;
const MISMATCH = /does not match expected revision/;

function stepsFor(chart: ChartSubject): Step[] {
  const { name, namespace } = chart.release;
  const kind = recordKindOf(chart.object).toLowerCase();
  const deployed = chart.revisions.find(({ status }) => status === "deployed");
  return [
    {
      text: "To do it by hand, first back up the records. They hold the release's secrets.",
      command: sh`kubectl get ${kind} -n ${namespace} -l ${`owner=helm,name=${name}`} -o yaml > ${`${name}-records.yaml`}`,
    },
    deployed
      ? {
          text: `Then drop the unfinished record, which makes revision ${deployed.number} current again.`,
          command: sh`kubectl delete ${kind} ${chart.newest?.record.name ?? ""} -n ${namespace}`,
        }
      : {
          text: "Then apply the stored revision again, which marks it deployed.",
          command: sh`helm rollback ${name} ${chart.newest?.number ?? 1} --namespace ${namespace} --no-hooks`,
        },
    { text: "Then run the Job again." },
  ];
}

function historyInTheWay(chart: ChartSubject): Detection | undefined {
  const failure = chart.failure();
  if (!failure || !BLOCKED_BY_RECORD.test(failure.message)) return undefined;
  return {
    summary: "The release was uninstalled with its history kept, and that history blocks every install",
    why: "After helm uninstall --keep-history, the Job tries a first install, and Helm refuses it while the old records hold the name.",
    evidence: [failure.evidence],
    steps: [
      {
        text: "To do it by hand, delete the history.",
        command: sh`helm uninstall ${chart.release.name} --namespace ${chart.release.namespace}`,
      },
    ],
    fixes: [installAnewFix("free-release")],
  };
}

/** Marking a chart unmanaged deletes its Job, and cuts off a Helm that is running. */
function detectAbandoned(chart: ChartSubject, newest: Revision): Detection | undefined {
  // Someone may be running Helm by hand, which is what the mark is for.
  if (!isUnmanaged(chart.object) || chart.world.isWithin(DEFAULT_HELM_TIMEOUT, newest.changedAt)) return undefined;
  return {
    summary: `The release is stuck in ${newest.status}, and no run will clear it while the chart is unmanaged`,
    evidence: [{ source: `Release record ${newest.record.name}`, text: `status: ${newest.status}` }],
    steps: [...stepsFor(chart).slice(0, -1), { text: "Helm can then be run by hand, or the chart be managed again." }],
    fixes: [simpleFix("free-release", "Free the release and keep its workloads", { type: "free-release" })],
  };
}

export const releaseWedged: Rule = {
  code: "release-wedged",
  stage: "release",
  severity: "error",
  title: "The release is stuck half way",
  meaning:
    "A run of Helm was cut off and left its record unfinished. Helm now takes that for an operation in progress, and no later run clears it.",
  remedy: "Back up the records and settle the unfinished one. The workloads stay as they are.",
  chart(chart) {
    const { newest, job, pod } = chart;
    if (!newest || chart.isDeleting || chart.loop()) return;
    if (chart.isIgnored) return UNFINISHED.test(newest.status) && detectAbandoned(chart, newest);
    if (newest.status === "uninstalled") return historyInTheWay(chart);
    if (!UNFINISHED.test(newest.status)) return;
    const failure = chart.failure();
    const log = chart.log();
    // A controller that repairs replaces the Job after this line, and its next one takes the release over.
    const mismatch =
      !chart.controller().repairsRelease && MISMATCH.test(`${lastExitOf(pod)?.message} ${log?.tail?.text}`);
    const isBlocked = failure && BLOCKED_BY_RECORD.test(failure.message);
    // A record that appeared after the Job ended may belong to a Helm that someone is running by hand.
    const isLeftBehind =
      chart.isJobComplete &&
      (newest.changedAt < timeOf(job?.status?.completionTime) - MINUTE || chart.overdueOn("release"));
    const hasGivenUp = job && isTrue(job, "Failed");
    // Newer controllers replace each Job that ends this way, so the present one may have nothing to say yet.
    const isPassedOver = runsCompletedSince(chart.world.view, chart.object, newest.changedAt) >= 2;
    const crash = crashOf(chart);
    const isUntouched = !failure && crash?.exitCode === 1 && newest.changedAt < timeOf(crash.startedAt);
    if (!isBlocked && !mismatch && !isLeftBehind && !hasGivenUp && !isPassedOver && !isUntouched) return;
    const mayBeRepaired =
      chart.controller().repairsRelease && !isBlocked && !hasGivenUp && !isPassedOver && !isUntouched;
    const endedAt = timeOf(job?.status?.completionTime ?? lastExitOf(pod)?.finishedAt);
    return {
      awaits:
        mayBeRepaired && chart.world.isWithin(PATIENCE, endedAt) ? "helm-controller to repair the release" : undefined,
      summary: `The release is stuck in ${newest.status}, and no run will clear it`,
      evidence: [
        { source: `Release record ${newest.record.name}`, text: `status: ${newest.status}` },
        ...(isBlocked ? [failure.evidence] : mismatch && log?.tail ? [logEvidence(log.location, log.tail)] : []),
      ],
      steps: stepsFor(chart),
      fixes: [
        simpleFix(
          "free-release",
          "Free the release and keep its workloads",
          { type: "free-release" },
          { type: "rerun" },
        ),
      ],
    };
  },
};
