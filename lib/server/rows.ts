import type { State } from "@/lib/diagnose/finding";
import type { Judgement } from "@/lib/diagnose/judge";
import { isUnscheduled } from "@/lib/diagnose/placement";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { helmContainerOf, lastExitOf } from "@/lib/diagnose/subjects/run";
import type { SourceType } from "@/lib/helm/source";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { reportOf } from "@/lib/inspect/report";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { truncate } from "@/lib/kube/text";
import { createdAt } from "@/lib/kube/time";

export type PodStatus = "unscheduled" | "starting" | "running" | "failing" | "completed";

/** One line of the overview. */
export interface Row extends SubjectRef {
  state: State;
  /** Of the first finding. */
  code?: string;
  /** That finding's summary, or what the subject waits for. */
  cause?: string;
  /** The key of the subject that it waits for. */
  blockedBy?: string;
  /** The cluster fault behind that finding. */
  fault?: string;
  hasFix?: boolean;
  /** What a reinstall would put at risk. */
  risk?: string;
  createdAt: number;
  /** The rest is for HelmCharts only. */
  source?: SourceType;
  bootstrap?: boolean;
  pod?: PodStatus;
  release?: string;
  revision?: number;
}

const MAX_CAUSE_LENGTH = 160;

export function podStatusOf({ pod, isJobComplete }: ChartSubject): PodStatus | undefined {
  if (isJobComplete || pod?.status?.phase === "Succeeded") return "completed";
  if (!pod) return undefined;
  if (isUnscheduled(pod)) return "unscheduled";
  const { running, waiting } = helmContainerOf(pod)?.state ?? {};
  if (lastExitOf(pod)?.exitCode || (waiting?.reason && !/^(ContainerCreating|PodInitializing)$/.test(waiting.reason)))
    return "failing";
  return running ? "running" : "starting";
}

export function rowOf(inspector: Inspector, judgement: Judgement): Row {
  const { kind, namespace, name, state, findings, activity } = reportOf(inspector, judgement);
  const { subject } = judgement;
  const first = state === "stuck" || state === "warning" ? findings[0] : undefined;
  const cause = first?.summary ?? activity;
  return {
    kind,
    namespace,
    name,
    state,
    code: first?.code,
    cause: cause && truncate(cause, MAX_CAUSE_LENGTH),
    blockedBy: first?.blockedBy && keyOf(first.blockedBy),
    fault: first?.fault,
    hasFix: first?.fixes.length ? true : undefined,
    risk: findings.find(({ code }) => code === "reinstall-risk")?.summary,
    createdAt: subject ? createdAt(subject.object) : 0,
    ...(isChart(subject) && {
      source: subject.sourceType,
      bootstrap: subject.spec.bootstrap === true,
      pod: podStatusOf(subject),
      release: subject.newest?.status,
      revision: subject.newest?.number,
    }),
  };
}
