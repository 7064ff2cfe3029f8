import type { Attempt } from "@/lib/diagnose/subjects/run";
import type { Target } from "@/lib/inspect/open";
import { Failure, failureFrom } from "@/lib/kube/failure";
import { listOf } from "@/lib/kube/text";
import { type LogSource, logsOf, type LogsView, maskedLogOf } from "@/lib/server/views/logs";
import { connect } from "./connect";
import { print, printJson, tell } from "./output";
import { parseSubject, requireChart } from "./subject";

export interface LogsOptions extends Target {
  pod?: string;
  previous?: boolean;
  follow?: boolean;
  json?: boolean;
}

function nameOf({ pod, container }: LogSource): string {
  return `${pod}/${container}`;
}

/** With no pod named, the attempt that holds the cause, and else the newest. */
function choose({ sources, preferred, gap }: LogsView, { pod, previous }: LogsOptions): [LogSource, Attempt] {
  const source = pod ? sources.find((one) => [one.pod, one.hook, nameOf(one)].includes(pod)) : sources[0];
  if (!source) {
    const names = sources.map((one) => one.pod);
    throw new Failure(
      "not-found",
      gap ?? (pod ? `The chart has no pod or hook ${pod}.` : "The chart has no pod, and so no log."),
      {
        cure: names.length > 0 ? `Its pods are ${listOf(names, 10)}.` : "`refloat check` says why.",
      },
    );
  }
  const wantsPrevious = previous ?? (!pod && preferred?.pod === source.pod && preferred.previous);
  const attempt =
    source.attempts.find(({ log }) => log.previous === wantsPrevious) ?? (previous ? undefined : source.attempts[0]);
  if (attempt) return [source, attempt];
  const reason = source.attempts.length > 0 ? "has no earlier attempt" : "never started, and so has no log";
  throw new Failure("not-found", `The pod ${source.pod} ${reason}.`, { cure: "`refloat check` says how it fares." });
}

export async function runLogs(text: string, options: LogsOptions): Promise<number> {
  const ref = parseSubject(text, options.namespace);
  const inspector = await connect({ ...options, serverFiles: undefined }, Boolean(options.follow));
  const chart = await requireChart(inspector, ref);
  const view = await logsOf(inspector, chart);
  const [source, attempt] = choose(view, options);
  const others = view.sources
    .filter((one) => one !== source)
    .map(
      (one) =>
        `--pod ${view.sources.some((other) => other !== one && other.pod === one.pod) ? nameOf(one) : one.pod}   ${one.label}`,
    );
  tell(`${source.label}: ${source.pod}${attempt.log.previous ? ", the attempt before the last restart" : ""}`);
  if (others.length > 0) tell(`Other logs:\n  ${others.join("\n  ")}`);

  const all: string[][] = [];
  const read = { ...attempt, isRunning: attempt.isRunning && Boolean(options.follow) };
  for await (const chunk of maskedLogOf(inspector, chart, read)) {
    if ("error" in chunk) throw failureFrom(chunk.error);
    if (options.json) all.push(chunk.lines);
    else print(...chunk.lines);
  }
  if (options.json)
    printJson({ pod: source.pod, previous: attempt.log.previous, lines: all.flat(), sources: view.sources });
  return 0;
}
