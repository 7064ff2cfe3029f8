import type { Judgement } from "@/lib/diagnose/judge";
import { RULES } from "@/lib/diagnose/registry";
import { isChart } from "@/lib/inspect/kinds";
import { helmContainerOf, jobOf, lastExitOf, podsOf } from "@/lib/diagnose/subjects/run";
import { isTrue } from "@/lib/kube/nodes";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { MINUTE, SECOND } from "@/lib/kube/time";
import type { Pod } from "@/lib/kube/types";
import type { Inspector } from "./inspector";

/** How long the old cause may linger after a write before it counts as still there. */
const LINGER = 45 * SECOND;
/** CoreDNS reloads within two minutes, and the Job backs off between its tries. */
const SLOW_LINGER = 3 * MINUTE;
export const FOLLOW_TIMEOUT = 10 * MINUTE;

export interface Followed {
  /** Undefined if the subject is gone. */
  judgement?: Judgement;
  isTimedOut: boolean;
}

export type Follow = (options: {
  expectsRun: boolean;
  /** The write takes a while to have its effect, so a run that ends with the old cause settles nothing. */
  isSlow?: boolean;
  timeout?: number;
  signal?: AbortSignal;
  onChange?: (judgement: Judgement) => void;
}) => Promise<Followed>;

function endedTriesOf(pod: Pod | undefined): number {
  const { restartCount = 0, state } = helmContainerOf(pod) ?? {};
  return restartCount + (state?.running ? 0 : 1);
}

/** Call this before a write. The result waits until the subject shows what that write led to. */
export function prepareToFollow(inspector: Inspector, ref: SubjectRef): Follow {
  const key = keyOf(ref);
  const { state } = inspector.source;
  const chart = ref.kind === "HelmChart" ? state.get("HelmChart", ref) : undefined;
  const job = chart && jobOf(state, chart);
  const jobBefore = job?.metadata.uid;
  // A Job that was waiting for a Secret or an adoption goes on, and is not replaced.
  const wasOpen = job !== undefined && !isTrue(job, "Complete");
  const causeBefore = inspector.get(key)?.verdict.findings[0];
  let early: { pod?: string; tries: number } | undefined;

  const isConclusive = ({ verdict, subject }: Judgement, expectsRun: boolean, hasLingered: boolean): boolean => {
    const run = isChart(subject) && subject.job && subject.job.metadata.uid !== jobBefore ? subject : undefined;
    const [cause] = verdict.findings;
    if (verdict.state === "working") return false;
    const hasRun = Boolean(run) || (wasOpen && isChart(subject) && subject.isJobComplete);
    if (verdict.state !== "stuck")
      return hasLingered || (expectsRun ? hasRun : cause?.summary !== causeBefore?.summary || !causeBefore);
    // Until the new run has ended once, the record and the log still tell of the old one.
    // A try that began between two writes of the plan tells nothing of the later one.
    const earlyTries = run?.pod?.metadata.uid === early?.pod ? (early?.tries ?? 0) : 0;
    // A Job that is new to us may yet be the old spec's, so the old cause must come twice.
    const doubtedTries = cause?.code === causeBefore?.code && !hasLingered ? 1 : 0;
    const isEarlyTry = endedTriesOf(run?.pod) <= Math.max(earlyTries, doubtedTries);
    if (run && lastExitOf(run.pod) && !isEarlyTry && cause?.code !== "helm-failed") return true;
    const stage = RULES.find(({ code }) => code === cause?.code)?.stage;
    const isOfSpec = (stage === "declaration" || stage === "file") && !cause?.evidence.some(({ log }) => log);
    const isFresh = isOfSpec || (stage === "pod" && (Boolean(run) || !expectsRun));
    return (isFresh && cause?.summary !== causeBefore?.summary) || (hasLingered && !run?.waitingOn("helm"));
  };

  return async ({ expectsRun, isSlow, timeout = FOLLOW_TIMEOUT, signal, onChange }) => {
    const linger = isSlow ? SLOW_LINGER : LINGER;
    const startedAt = Date.now();
    const begun = chart && podsOf(state, chart)[0];
    early = begun && { pod: begun.metadata.uid, tries: (helmContainerOf(begun)?.restartCount ?? 0) + 1 };
    const isDone = (): boolean => {
      const judgement = inspector.get(key);
      if (judgement) onChange?.(judgement);
      const hasLingered = Date.now() - startedAt >= linger;
      const isAsBefore = causeBefore && judgement?.verdict.findings[0]?.summary === causeBefore.summary;
      if (isSlow && isAsBefore && !hasLingered) return false;
      return judgement ? isConclusive(judgement, expectsRun, hasLingered) : Boolean(causeBefore ?? chart);
    };
    const isInTime =
      (await inspector.until(isDone, Math.min(linger + SECOND, timeout), signal)) ||
      (await inspector.until(isDone, Math.max(0, timeout - linger), signal));
    return { judgement: inspector.get(key), isTimedOut: !isInTime };
  };
}
