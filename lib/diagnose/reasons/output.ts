import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { attemptsOf, type Exit } from "@/lib/diagnose/subjects/run";
import type { Want } from "@/lib/diagnose/wants";
import { firstLineOf, sh, truncateWords } from "@/lib/kube/text";
import { MINUTE, timeOf } from "@/lib/kube/time";
import type { Step } from "@/lib/site/step";
import type { PodContainer, TroubledPod } from "./troubled-pod";

/** How a container ended, and what it said before. */

const QUOTED_LINES = 8;
const LONGEST_LINE = 600;
/** After a run this long, the kubelet too forgets the crashes before it. */
const STABLE_RUN = 10 * MINUTE;
const STACK_FRAME =
  /^(\s+(at |File "|\/|\S+\.go:\d+|\.\.\. \d+ more)|goroutine \d+ \[|created by |[\w./*()[\]@-]+\((0x|\{|\.\.\.|\)$)|\t)/;
/** Go programs print all their options after an error, and those speak of errors too. */
const USAGE = /^(Usage( of \S+)?:$|[\w ]*[Ff]lags:$| {2,}((-\w, )?--?[a-z]|\S* ?\[flags\]$)| {4}\t| {30})/;
const CHATTER =
  /^(\S+ ){0,3}\[?(INFO?|DEBUG|DBG|TRACE|WARN(ING)?|WRN)\b|level"?[=:]"?(info|debug|trace|warn)|^[IW]\d{4} /i;
const FATAL = /\b(fatal|panic|emerg|FTL)\b|^F\d{4} /i;
const ERROR = /err(or)?\b|exception|failed|cannot|can't|unable|denied|invalid|^E\d{4} /i;

export interface Output {
  /** The last lines, without stack frames and usage text. */
  lines: string[];
  /** Quotes the lines that lead up to this one; by default, the last. */
  quote(index?: number): Evidence;
}

export interface Crash extends PodContainer {
  exit?: Exit;
  evidence: Evidence;
}

export function isChatter(line: string): boolean {
  return CHATTER.test(line);
}

/** The line most likely to say why the program gave up. */
export function tellingLineOf({ lines }: Output): number {
  const near = (pattern: RegExp): number =>
    lines.findLastIndex((line, i) => i >= lines.length - 20 && pattern.test(line) && !isChatter(line));
  return [near(FATAL), near(ERROR)].find((index) => index >= 0) ?? lines.length - 1;
}

function outputFrom(all: readonly string[], cite: (text: string, index: number) => Evidence): Output | undefined {
  const kept = all.flatMap((text, at) =>
    text.trim() && !STACK_FRAME.test(text) && !USAGE.test(text) ? [{ text, at }] : [],
  );
  const quote = (index = kept.length - 1): Evidence => {
    const to = Math.min(kept.length, index + 4);
    const window = kept.slice(Math.max(0, to - QUOTED_LINES), to);
    // A private key is known by its first line, which may lie before the window.
    const shown = window.filter(({ text }) => !/^[\w+/=]{40,}$/.test(text.trim()));
    return cite(shown.map(({ text }) => truncateWords(text, LONGEST_LINE)).join("\n"), kept[index]?.at ?? 0);
  };
  return kept.length > 0 ? { lines: kept.map(({ text }) => text), quote } : undefined;
}

/** The attempt that ended comes first, if there is one. */
function outputWantsOf({ world, object }: TroubledPod, { status }: PodContainer): Extract<Want, { type: "output" }>[] {
  return attemptsOf(object, status)
    .sort((a, b) => Number(a.isRunning) - Number(b.isRunning))
    .map(({ log, version, isRunning }) => ({
      type: "output",
      log,
      version: isRunning ? `${version}:${world.period(2 * MINUTE)}` : version,
    }));
}

/** What the container last printed. */
export function outputOf(pod: TroubledPod, container: PodContainer): Output | undefined {
  const { world, object } = pod;
  const wants = outputWantsOf(pod, container);
  for (const want of wants) {
    const fetched = world.peek(want);
    if (fetched.status === "pending") return undefined;
    const output =
      fetched.status === "ready" &&
      outputFrom(fetched.value.lines, (text, at) =>
        logEvidence(want.log, { text, line: fetched.value.firstLine + at }),
      );
    if (output) return output;
  }
  // With FallbackToLogsOnError, the kubelet keeps the last lines here too.
  const message = (container.status.state?.terminated ?? container.status.lastState?.terminated)?.message;
  if (message) return outputFrom(message.split("\n"), (text) => statusEvidence(object, text));
  if (wants[0]) world.fetch(wants[0]);
  return undefined;
}

/** For a log that Refloat could not read. Nothing, if the log is only empty. */
export function readLogStep(pod: TroubledPod, container: PodContainer): Step | undefined {
  const [want] = outputWantsOf(pod, container);
  if (!want || outputOf(pod, container) || pod.world.peek(want).status !== "failed") return undefined;
  const { namespace, pod: name, container: inside, previous } = want.log;
  const hint = pod.owner.role === "workload" ? " A snapshot holds them only if it is taken with --app-logs." : "";
  return {
    text: `Its last lines would say more, but could not be read here.${hint}`,
    command: sh`kubectl logs ${name} -n ${namespace} -c ${inside} --tail 30` + (previous ? " --previous" : ""),
  };
}

/** Restarts are counted over a pod's life, reboots of its node included. Those end a long run, or one for no known reason. */
function isEarly(exit: Exit | undefined): boolean {
  if (!exit || exit.reason === "Unknown") return false;
  const startedAt = timeOf(exit.startedAt);
  return startedAt === 0 || timeOf(exit.finishedAt) - startedAt < STABLE_RUN;
}

/** The first container that keeps ending. One crash at start-up is common; the third is a loop. */
export function crashOf(pod: TroubledPod): Crash | undefined {
  for (const container of pod.containers()) {
    const { name, state, lastState, restartCount = 0 } = container.status;
    const exit = state?.terminated ?? lastState?.terminated;
    // A try that has lasted no longer than the last one has proved nothing yet.
    const lastRun = timeOf(exit?.startedAt) && timeOf(exit?.finishedAt) - timeOf(exit?.startedAt);
    const isLooping =
      state?.waiting?.reason === "CrashLoopBackOff" ||
      (state?.terminated && pod.object.status?.phase === "Failed") ||
      (restartCount >= 2 &&
        isEarly(exit) &&
        (!state?.running || pod.world.isWithin(MINUTE + lastRun, timeOf(state.running.startedAt))));
    if (!isLooping) continue;
    const text = `Container ${name} exited with code ${exit?.exitCode ?? "unknown"}${exit?.reason ? ` (${exit.reason})` : ""} and has restarted ${restartCount} times.`;
    return { ...container, exit, evidence: statusEvidence(pod.object, text) };
  }
  return undefined;
}

/** Shortens a chain of errors, whose cause stands last. Only plain words are kept of it, as a secret may have lost its name. */
export function gistOf(error: string): string {
  const [line = ""] = error
    .trim()
    .replace(/: unknown$/, "")
    .split("\n");
  const cause = /: ([a-z/]+( [a-z]+){1,6})$/i.exec(line)?.[1];
  return cause && firstLineOf(line) !== line ? `${truncateWords(line, 100)} ${cause}` : firstLineOf(line);
}

/** A line without the time and level that a logger puts before it. */
export function headlineOf(line: string): string {
  const [, message, error] =
    /\b(?:msg|message)"?[=:]"((?:[^"\\]|\\.)+)"(?:.*?\berr(?:or)?"?[=:]"((?:[^"\\]|\\.)+)")?/.exec(line) ?? [];
  const bare = line.replace(/^[EFIW]\d{4} [^\]]*\] |^\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,+Z-]+\]? +/, "");
  return gistOf(message ? [message, error].filter(Boolean).join(": ") : bare);
}

export function verbOf({ object }: TroubledPod, { exit }: Crash): string {
  if (object.status?.phase === "Failed") return "failed";
  return exit?.exitCode === 0 ? "keeps exiting" : "keeps crashing";
}
