import type { LogLocation } from "@/lib/diagnose/finding";
import type { AnySubject } from "@/lib/diagnose/judge";
import { failingOwnersOf } from "@/lib/diagnose/reasons/explain";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { type Attempt, attemptsOf, helmContainerOf, podsOf } from "@/lib/diagnose/subjects/run";
import { isAwaited } from "@/lib/diagnose/subjects/workloads";
import type { Hook } from "@/lib/helm/release-facts";
import { unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { isPresent, unique } from "@/lib/kube/collections";
import { Failure, type FailureInfo, failureInfoOf } from "@/lib/kube/failure";
import { describeRef, keyOf } from "@/lib/kube/refs";
import { SUBJECTS } from "@/lib/kube/subject-kinds";
import type { ContainerStatus, Pod } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import type { Masker } from "@/lib/redact/tree";
import type { Call } from "@/lib/server/guard";
import { streamResponse } from "@/lib/server/respond";
import { findSubject } from "./find";

/** One container whose log can be shown. With no attempts, it never started. */
export interface LogSource {
  pod: string;
  container?: string;
  label: string;
  hook?: string;
  attempts: Attempt[];
}

export interface LogsView {
  sources: LogSource[];
  /** The attempt that holds the cause, if any does. */
  preferred?: LogLocation;
  /** Why its pods cannot be seen. */
  gap?: string;
}

/** One line of the log stream. */
export type LogChunk = { lines: string[] } | { error: FailureInfo };

const LINES_PER_CHUNK = 5000;
const PODS_PER_WORKLOAD = 10;

function runSourcesOf(chart: ChartSubject): LogSource[] {
  const pods = podsOf(chart.world.view, chart.object).sort(
    (a, b) => Number(b.metadata.uid === chart.pod?.metadata.uid) - Number(a.metadata.uid === chart.pod?.metadata.uid),
  );
  return pods.map((pod) => {
    const container = helmContainerOf(pod);
    const job = pod.metadata.name.startsWith("helm-delete-") ? "Delete Job" : "Install Job";
    const label = pod.metadata.uid === chart.pod?.metadata.uid ? job : `Earlier ${job.toLowerCase()}`;
    return {
      pod: pod.metadata.name,
      container: container?.name,
      label,
      attempts: container ? attemptsOf(pod, container) : [],
    };
  });
}

/** Each container that has started, those that failed first. */
function containerSourcesOf(pod: Pod, label: string): LogSource[] {
  const { name } = pod.metadata;
  const statuses = [...(pod.status?.containerStatuses ?? []), ...(pod.status?.initContainerStatuses ?? [])];
  const hasFailed = ({ state, lastState }: ContainerStatus): boolean =>
    Boolean((state?.terminated ?? lastState?.terminated)?.exitCode);
  const sources = statuses
    .sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)))
    .map((status) => ({
      pod: name,
      container: status.name,
      label: statuses.length > 1 ? `${label} (${status.name})` : label,
      attempts: attemptsOf(pod, status),
    }))
    .filter(({ attempts }) => attempts.length > 0);
  return sources.length > 0 ? sources : [{ pod: name, label, attempts: [] }];
}

/** Only pods that are not ready: a sound application's log is none of Refloat's business. */
function workloadSourcesOf(subject: AnySubject, cited: string | undefined): LogSource[] {
  return failingOwnersOf(subject).flatMap(({ object, pods }) =>
    pods
      .filter((pod) => isAwaited(pod, object))
      .filter(({ metadata }, i) => i < PODS_PER_WORKLOAD || metadata.name === cited)
      .flatMap((pod) => containerSourcesOf(pod, `${object.kind} ${object.metadata.name}`)),
  );
}

async function hookSourcesOf(
  { source }: Inspector,
  chart: ChartSubject,
  { kind, name, namespace = chart.release.namespace }: Hook,
): Promise<LogSource[]> {
  if (kind !== "Job" && kind !== "Pod") return [];
  const selection = kind === "Pod" ? { namespace, name } : { namespace, labels: { matchLabels: { "job-name": name } } };
  const pods: Pod[] = (await source.list("Pod", selection).catch(unreadable)) ?? [];
  return pods.flatMap((pod) => containerSourcesOf(pod, `Hook ${name}`)).map((one) => ({ ...one, hook: name }));
}

async function allHookSourcesOf(inspector: Inspector, chart: ChartSubject): Promise<LogSource[]> {
  return (
    await Promise.all((chart.releaseFacts()?.hooks ?? []).map((hook) => hookSourcesOf(inspector, chart, hook)))
  ).flat();
}

/** The log that holds the cause comes first, and else the newest run's. */
export async function logsOf(inspector: Inspector, subject: AnySubject): Promise<LogsView> {
  const chart = isChart(subject) ? subject : undefined;
  const cited = inspector.get(keyOf(subject.ref))?.verdict.findings[0]?.evidence.find(({ log }) => log)?.log;
  const applications = workloadSourcesOf(subject, cited?.pod);
  const quoted = applications.find(({ pod, container }) => pod === cited?.pod && container === cited.container);
  // Once Helm has succeeded, its log says nothing of why the pods fail.
  const cause = quoted ?? (subject.waitingOn("workloads") && applications.find(({ attempts }) => attempts.length > 0));
  const attempt = cause && (cause.attempts.find(({ isRunning }) => !isRunning) ?? cause.attempts[0]);
  const runs = chart ? [...runSourcesOf(chart), ...(await allHookSourcesOf(inspector, chart))] : [];
  return {
    sources: unique([cause, ...runs, ...applications].filter(isPresent)),
    preferred: quoted ? cited : (attempt?.log ?? chart?.log()?.location),
    gap: subject.world.view.gapOf("Pod", subject.ref.namespace),
  };
}

async function findLogs(call: Call): Promise<{ inspector: Inspector; subject: AnySubject; view: LogsView }> {
  const {
    inspector,
    ref,
    judgement: { subject },
  } = await findSubject(call);
  if (!subject || !SUBJECTS[ref.kind].hasPods) throw new Failure("not-found", `${describeRef(ref)} has no logs.`);
  return { inspector, subject, view: await logsOf(inspector, subject) };
}

export async function logsView(call: Call): Promise<LogsView> {
  return (await findLogs(call)).view;
}

/** Masks a log that arrives in pieces. A private key is known only by its first line, so that is carried over. */
export function chunkMasker({ text }: Pick<Masker, "text">): (lines: string[]) => string[] {
  let openKey: string | undefined;
  return (lines) => {
    const whole = [openKey, ...lines].filter((line) => line !== undefined);
    const masked = text(whole.join("\n"))
      .split("\n")
      .slice(whole.length - lines.length);
    const marker = whole.findLast((line) => /-----(BEGIN [A-Z ]*PRIVATE KEY|END)/.test(line));
    openKey = marker && !marker.includes("-----END") ? marker : undefined;
    return masked;
  };
}

/** Follows a running attempt to its end, or until `signal` aborts. */
export async function* maskedLogOf(
  inspector: Inspector,
  { ref }: AnySubject,
  attempt: Attempt,
  signal?: AbortSignal,
): AsyncGenerator<LogChunk> {
  const maskerNow = async (): Promise<Masker> => subjectMasker(await secretHoldersOf(inspector, ref));
  let masker = await maskerNow();
  const mask = chunkMasker({ text: (text) => masker.text(text) });
  try {
    for await (const lines of inspector.evidence.logs.stream(attempt, signal)) {
      // Helm stores its release before it prints the notes that can quote a generated password.
      if (attempt.isRunning) masker = await maskerNow();
      for (let at = 0; at < lines.length; at += LINES_PER_CHUNK)
        yield { lines: mask(lines.slice(at, at + LINES_PER_CHUNK)) };
    }
  } catch (error) {
    const info = failureInfoOf(error);
    yield { error: { ...info, message: masker.text(info.message) } };
  }
}

/** Only the pods of this subject can be named, so this is no way to read any log in the cluster. */
export async function logStream(call: Call): Promise<Response> {
  const { inspector, subject, view } = await findLogs(call);
  const [pod, container, previous] = [
    call.query.get("pod"),
    call.query.get("container"),
    call.query.get("previous") === "true",
  ];
  const source = view.sources.find((one) => one.pod === pod && (!container || one.container === container));
  const [attempt] = [source?.attempts.find(({ log }) => log.previous === previous)].filter(isPresent);
  if (!attempt)
    throw new Failure(
      "not-found",
      source ? "That attempt has no log." : `${subject.ref.name} has no such pod any more.`,
    );

  return streamResponse(call.request, "application/x-ndjson", async function* (signal) {
    for await (const chunk of maskedLogOf(inspector, subject, attempt, signal)) yield `${JSON.stringify(chunk)}\n`;
  });
}
