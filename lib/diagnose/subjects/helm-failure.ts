import { logEvidence } from "@/lib/diagnose/evidence";
import type { Evidence, LogLocation } from "@/lib/diagnose/finding";
import { type LogDigest, MAX_EXCERPT } from "@/lib/diagnose/log-digest";
import { releaseWant } from "@/lib/diagnose/wants";
import type { Revision } from "@/lib/helm/revisions";
import { isTrue } from "@/lib/kube/nodes";
import { truncateWords } from "@/lib/kube/text";
import { createdAt, MINUTE, timeOf } from "@/lib/kube/time";
import type { KubeObject } from "@/lib/kube/types";
import type { ChartSubject } from "./chart";
import { attemptsOf, type Exit, helmContainerOf, lastExitOf } from "./run";

export interface RunLog extends LogDigest {
  location: LogLocation;
}

/** Helm's error, from the log or from the release record. */
export interface HelmFailure {
  /** Without Helm's prefixes, such as "Error: UPGRADE FAILED: ". */
  message: string;
  evidence: Evidence;
  /** It happened before Helm had a chart to render. */
  mayBeFetch: boolean;
  at: number;
}

const PREFIXES =
  /^(?:Error: |(?:INSTALLATION|UPGRADE) FAILED: |(?:Release|Upgrade|Rollback) "[^"]*" failed: |\d+ errors? occurred:\s+\* )+/;
/** These are what a later run says about the wreck of an earlier one. */
export const BLOCKED_BY_RECORD =
  /cannot re-?use a name|another operation \(install\/upgrade\/rollback\) is in progress|has no deployed releases|^unknown command "set-status"/;
const PAST_FETCHING =
  /failed calling webhook|conversion webhook for|cannot patch|(pre|post)-(install|upgrade|delete)|is invalid|unable to (build|continue)|apply failed|failed to create/i;

export const NO_NAMESPACE = /namespaces "([^"]+)" not found/;

/** How the last attempt failed, unless the release has since been deployed, by the running attempt or by hand. */
function standingExitOf(chart: ChartSubject): Exit | undefined {
  const { pod, newest, isJobComplete } = chart;
  const exit = lastExitOf(pod);
  const startedAt = timeOf(helmContainerOf(pod)?.state?.running?.startedAt);
  const isOvertaken = startedAt > 0 && newest?.status === "deployed" && newest.createdAt >= startedAt;
  return exit?.exitCode && !isJobComplete && !isOvertaken && !isAfterCrash(chart, deployedAtOf(chart))
    ? exit
    : undefined;
}

function deployedAtOf({ newest }: ChartSubject): number {
  return newest?.status === "deployed" ? newest.createdAt : 0;
}

/** Whether something came after a crash that another try will follow. */
function isAfterCrash({ pod, job, isJobComplete }: ChartSubject, time: number): boolean {
  const exit = lastExitOf(pod);
  const crashedAt = exit?.exitCode ? timeOf(exit.finishedAt) : 0;
  return crashedAt > 0 && time > crashedAt && !isJobComplete && !(job && isTrue(job, "Failed"));
}

/** Null if it does not exist; undefined if that cannot be told. Namespaces are not watched, so the clock refreshes it. */
export function namespaceOf({ world, pod }: ChartSubject, name: string): KubeObject | null | undefined {
  const version = `${pod?.metadata.resourceVersion}:${world.period(MINUTE / 4)}`;
  const fetched = world.peek({ type: "object", kind: "Namespace", name: { namespace: "", name }, version });
  return fetched.status === "ready" ? fetched.value : undefined;
}

/** When the cause of the last crash was fixed, if the next try has yet to show it. */
export function fixedAtOf(chart: ChartSubject): number | undefined {
  if (isAfterCrash(chart, deployedAtOf(chart))) return deployedAtOf(chart);
  // Under abort, no try follows a failed release.
  if (!standingExitOf(chart) || chart.nextRun().action === "abort") return undefined;
  const name = NO_NAMESPACE.exec(chart.log()?.error?.text ?? "")?.[1];
  const namespace = name && namespaceOf(chart, name);
  return namespace && isAfterCrash(chart, createdAt(namespace)) ? createdAt(namespace) : undefined;
}

/** How the last attempt failed, unless that has been overtaken. */
export function crashOf(chart: ChartSubject): Exit | undefined {
  return chart.fixedAt() ? undefined : standingExitOf(chart);
}

/** The log of the last finished attempt, where that attempt has something to explain. */
export function runLogOf(chart: ChartSubject): RunLog | undefined {
  const { pod, newest, isDeleting, isJobComplete, world } = chart;
  const container = helmContainerOf(pod);
  const crash = standingExitOf(chart);
  const endedEmptyHanded = isJobComplete && !isDeleting && newest?.status !== "deployed";
  if (!pod || !container || !(crash || endedEmptyHanded)) return undefined;
  const attempts = attemptsOf(pod, container)
    // Attempts before one that succeeded are history.
    .filter(({ log }) => crash || !log.previous)
    .sort((a, b) => Number(a.isRunning) - Number(b.isRunning))
    .map(({ log, version, isRunning }) => ({ want: { type: "log", log, version } as const, isRunning }));
  const firstWith = (part: "error" | "tail"): (typeof attempts)[number] | undefined =>
    attempts.find(({ want, isRunning }) => {
      if (isRunning && part === "tail") return false;
      const fetched = world.peek(want);
      return fetched.status === "pending" || (fetched.status === "ready" && fetched.value[part]);
    });
  // The kubelet may have lost one of the two logs, or restarted the container since we looked.
  const wasKilled = (crash?.exitCode ?? 0) > 128;
  const want = ((wasKilled ? undefined : firstWith("error")) ?? firstWith("tail") ?? attempts[0])?.want;
  const digest = want && world.fetch(want);
  return want && digest && { ...digest, location: want.log };
}

export function toFailure(evidence: Evidence, at: number): HelmFailure {
  const message = evidence.text.replace(PREFIXES, "");
  return { message, evidence, at, mayBeFetch: evidence.log !== undefined && !PAST_FETCHING.test(message) };
}

/** The failed revision that stands for the release, unless a run with a newer spec is having its first try. */
export function failedRevisionOf(chart: ChartSubject): Revision | undefined {
  const { newest, job, pod } = chart;
  if (chart.isDeleting || chart.isIgnored || chart.fixedAt()) return undefined;
  const startedAt = timeOf(helmContainerOf(pod)?.state?.running?.startedAt);
  const isOwnRevision = startedAt > 0 && (newest?.createdAt ?? 0) >= startedAt;
  if (newest?.status === "pending-upgrade") {
    // Under retry, the same upgrade is tried again as soon as it has failed.
    const before = chart.revisions[1];
    if (before?.status !== "failed") return undefined;
    const isSameSpec = chart.editedAt > 0 && before.createdAt > chart.editedAt;
    return chart.loop() || (chart.nextRun().onFailure === "retry" && isOwnRevision && isSameSpec) ? before : undefined;
  }
  if (newest?.status !== "failed") return undefined;
  const isFirstTry = !chart.isJobComplete && !lastExitOf(pod) && !(job && isTrue(job, "Failed"));
  const isNewSpec =
    chart.editedAt >= newest.createdAt &&
    (!job || createdAt(job) >= chart.editedAt) &&
    chart.editedAt > createdAt(chart.object);
  return chart.nextRun().action === "abort" || !isFirstTry || !isNewSpec || isOwnRevision ? newest : undefined;
}

function hasFailedRelease(chart: ChartSubject): boolean {
  return failedRevisionOf(chart) !== undefined;
}

export function failureOf(chart: ChartSubject): HelmFailure | undefined {
  if (chart.fixedAt()) return undefined;
  const log = chart.log();
  const logged =
    log?.error && toFailure(logEvidence(log.location, log.error), timeOf(lastExitOf(chart.pod)?.finishedAt));
  const failed = failedRevisionOf(chart);
  if (!failed || (logged && !BLOCKED_BY_RECORD.test(logged.message))) return logged;
  const description = chart.world.fetch(releaseWant(failed))?.description;
  if (!description) return logged;
  const source = `Release ${chart.release.name}, revision ${failed.number} (failed)`;
  return toFailure({ source, text: truncateWords(description, MAX_EXCERPT) }, failed.changedAt);
}

/** A crash whose log is gone. Only the objects are left to say why. */
export function isUnexplainedCrash(chart: ChartSubject): boolean {
  return crashOf(chart)?.exitCode === 1 && !chart.failure() && !chart.log()?.tail && !hasFailedRelease(chart);
}
