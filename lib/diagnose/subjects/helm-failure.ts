import { logEvidence } from "@/lib/diagnose/evidence";
import type { Evidence, LogLocation } from "@/lib/diagnose/finding";
import type { LogDigest } from "@/lib/diagnose/log-digest";
import { createdAt, timeOf } from "@/lib/kube/time";
import type { ChartSubject } from "./chart";
import { attemptsOf, helmContainerOf, lastExitOf } from "./run";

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
}

const PREFIXES =
  /^(?:Error: |(?:INSTALLATION|UPGRADE) FAILED: |(?:Release|Upgrade|Rollback) "[^"]*" failed: |\d+ errors? occurred:\s+\* )+/;
/** These are what a later run says about the wreck of an earlier one. */
export const BLOCKED_BY_RECORD =
  /cannot re-?use a name|another operation \(install\/upgrade\/rollback\) is in progress|has no deployed releases/;
const PAST_FETCHING =
  /failed calling webhook|cannot patch|(pre|post)-(install|upgrade|delete)|is invalid|unable to (build|continue)|apply failed|failed to create/i;

/** The log of the last finished attempt, where that attempt has something to explain. */
export function runLogOf({ pod, newest, isDeleting, isJobComplete, world }: ChartSubject): RunLog | undefined {
  const container = helmContainerOf(pod);
  const exit = lastExitOf(pod);
  const endedEmptyHanded = isJobComplete && !isDeleting && newest?.status !== "deployed";
  if (!pod || !container || !exit || (exit.exitCode === 0 && !endedEmptyHanded)) return undefined;
  const wants = attemptsOf(pod, container)
    .sort((a, b) => Number(a.isRunning) - Number(b.isRunning))
    .map(({ log, version }) => ({ type: "log", log, version }) as const);
  // The kubelet may have lost one of the two logs, or restarted the container since we looked.
  const useful = wants.find((want) => {
    const fetched = world.peek(want);
    return fetched.status === "pending" || (fetched.status === "ready" && (fetched.value.error ?? fetched.value.tail));
  });
  const want = useful ?? wants[0];
  const digest = want && world.fetch(want);
  return want && digest && { ...digest, location: want.log };
}

function toFailure(evidence: Evidence, isFromLog: boolean): HelmFailure {
  const message = evidence.text.replace(PREFIXES, "");
  return { message, evidence, mayBeFetch: isFromLog && !PAST_FETCHING.test(message) };
}

/** Whether the newest revision failed, and no run with a newer spec is having its first try. */
export function hasFailedRelease(chart: ChartSubject): boolean {
  const { newest, job, pod, policy } = chart;
  if (newest?.status !== "failed" || chart.isDeleting || chart.isIgnored) return false;
  const isFirstTry = !chart.isJobComplete && !lastExitOf(pod);
  const isNewSpec =
    chart.editedAt >= newest.createdAt &&
    (!job || createdAt(job) >= chart.editedAt) &&
    chart.editedAt > createdAt(chart.object);
  const startedAt = timeOf(helmContainerOf(pod)?.state?.running?.startedAt);
  const isOwnFailure = startedAt > 0 && newest.createdAt >= startedAt;
  return policy === "abort" || !isFirstTry || !isNewSpec || isOwnFailure;
}

export function failureOf(chart: ChartSubject): HelmFailure | undefined {
  const log = chart.log();
  const logged = log?.error && toFailure(logEvidence(log.location, log.error), true);
  if (!hasFailedRelease(chart) || (logged && !BLOCKED_BY_RECORD.test(logged.message))) return logged;
  const text = chart.releaseFacts()?.description;
  return text
    ? toFailure({ source: `Release ${chart.release.name}, revision ${chart.newest?.number} (failed)`, text }, false)
    : logged;
}
