import type { LogLocation } from "@/lib/diagnose/finding";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { type Attempt, attemptsOf, helmContainerOf, podsOf } from "@/lib/diagnose/subjects/run";
import type { Hook } from "@/lib/helm/release-facts";
import { unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { isPresent } from "@/lib/kube/collections";
import { Failure, type FailureInfo, failureInfoOf } from "@/lib/kube/failure";
import type { Pod } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import type { Masker } from "@/lib/redact/tree";
import type { Call } from "@/lib/server/guard";
import { streamResponse } from "@/lib/server/respond";
import { findChart } from "./find";

/** One pod whose log can be shown. With no attempts, it never started. */
export interface LogSource {
  pod: string;
  label: string;
  hook?: string;
  attempts: Attempt[];
}

export interface LogsView {
  sources: LogSource[];
  /** The attempt that holds the cause, if any does. */
  preferred?: LogLocation;
}

/** One line of the log stream. */
export type LogChunk = { lines: string[] } | { error: FailureInfo };

const LINES_PER_CHUNK = 5000;

function runSourcesOf(chart: ChartSubject): LogSource[] {
  const pods = podsOf(chart.world.view, chart.object).sort(
    (a, b) => Number(b.metadata.uid === chart.pod?.metadata.uid) - Number(a.metadata.uid === chart.pod?.metadata.uid),
  );
  return pods.map((pod) => {
    const container = helmContainerOf(pod);
    const job = pod.metadata.name.startsWith("helm-delete-") ? "Delete Job" : "Install Job";
    const label = pod.metadata.uid === chart.pod?.metadata.uid ? job : `Earlier ${job.toLowerCase()}`;
    return { pod: pod.metadata.name, label, attempts: container ? attemptsOf(pod, container) : [] };
  });
}

async function hookSourcesOf(
  { source }: Inspector,
  chart: ChartSubject,
  { kind, name, namespace = chart.release.namespace }: Hook,
): Promise<LogSource[]> {
  if (kind !== "Job" && kind !== "Pod") return [];
  const selection = kind === "Pod" ? { namespace, name } : { namespace, labels: { matchLabels: { "job-name": name } } };
  const pods: Pod[] = (await source.list("Pod", selection).catch(unreadable)) ?? [];
  return pods.map((pod) => {
    const statuses = [...(pod.status?.containerStatuses ?? []), ...(pod.status?.initContainerStatuses ?? [])];
    const container = statuses.find(({ state }) => state?.terminated?.exitCode) ?? statuses[0];
    return {
      pod: pod.metadata.name,
      label: `Hook ${name}`,
      hook: name,
      attempts: container ? attemptsOf(pod, container) : [],
    };
  });
}

async function allHookSourcesOf(inspector: Inspector, chart: ChartSubject): Promise<LogSource[]> {
  return (
    await Promise.all((chart.releaseFacts()?.hooks ?? []).map((hook) => hookSourcesOf(inspector, chart, hook)))
  ).flat();
}

export async function logsOf(inspector: Inspector, chart: ChartSubject): Promise<LogsView> {
  return {
    sources: [...runSourcesOf(chart), ...(await allHookSourcesOf(inspector, chart))],
    preferred: chart.log()?.location,
  };
}

export async function logsView(call: Call): Promise<LogsView> {
  const { inspector, chart } = await findChart(call);
  return logsOf(inspector, chart);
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
  chart: ChartSubject,
  attempt: Attempt,
  signal?: AbortSignal,
): AsyncGenerator<LogChunk> {
  const maskerNow = async (): Promise<Masker> => subjectMasker(await secretHoldersOf(inspector, chart.ref));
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

/** Only the pods of this chart can be named, so this is no way to read any log in the cluster. */
export async function logStream(call: Call): Promise<Response> {
  const { inspector, chart } = await findChart(call);
  const [pod, previous] = [call.query.get("pod"), call.query.get("previous") === "true"];
  const among = (sources: LogSource[]): LogSource | undefined => sources.find((source) => source.pod === pod);
  const source = among(runSourcesOf(chart)) ?? among(await allHookSourcesOf(inspector, chart));
  const [attempt] = [source?.attempts.find(({ log }) => log.previous === previous)].filter(isPresent);
  if (!attempt)
    throw new Failure("not-found", source ? "That attempt has no log." : `${chart.ref.name} has no such pod any more.`);

  return streamResponse(call.request, "application/x-ndjson", async function* (signal) {
    for await (const chunk of maskedLogOf(inspector, chart, attempt, signal)) yield `${JSON.stringify(chunk)}\n`;
  });
}
