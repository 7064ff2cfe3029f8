import type { Preview } from "@/lib/change/preview";
import type { Question } from "@/lib/diagnose/fix";
import { MAX_CHART_CONTENT_BYTES } from "@/lib/helm/archive";
import { type Follow, FOLLOW_TIMEOUT, prepareToFollow } from "@/lib/inspect/follow";
import type { Inspector } from "@/lib/inspect/inspector";
import { type Report, reportOf } from "@/lib/inspect/report";
import { Failure } from "@/lib/kube/failure";
import { describeRef } from "@/lib/kube/refs";
import { plainText } from "@/lib/kube/text";
import { decodeText } from "@/lib/yaml/decode";
import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { formatReport } from "./check-text";
import { requireInput } from "./input";
import { print, tell } from "./output";
import { parseSubject } from "./subject";
import { changeContextOf, exitingOnRefusal, previewThenApply, type WriteOptions } from "./write";

export interface FixOptions extends WriteOptions {
  fix?: string;
  answer?: string[];
  wait?: number;
}

async function resolveAnswer(text: string, question: Question | undefined): Promise<string> {
  if (!text.startsWith("@")) return text;
  const bytes = await requireInput(text.slice(1), MAX_CHART_CONTENT_BYTES);
  if (question?.input === "archive") return bytes.toString("base64");
  return question?.input === "multiline" ? decodeText(bytes) : decodeText(bytes).replace(/\r?\n$/, "");
}

async function prompt({ label, help, input, suggestion }: Question): Promise<string> {
  const takesFile = input === "archive" || input === "multiline";
  const silent = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({
    input: process.stdin,
    output: input === "secret" ? silent : process.stderr,
    terminal: true,
  });
  const question = plainText(`${label}${takesFile ? " (a file's path)" : ""}: `);
  if (help) tell(help);
  if (input === "secret") tell(question);
  const answer = terminal.question(question);
  terminal.write(plainText(suggestion ?? ""));
  return answer.then((typed) => (takesFile ? `@${typed}` : typed)).finally(() => terminal.close());
}

async function answersFor(questions: readonly Question[], given: readonly string[]): Promise<Record<string, string>> {
  const typed = new Map(given.map((pair) => [pair.split("=")[0] ?? "", pair.slice(pair.indexOf("=") + 1)]));
  if (given.some((pair) => !pair.includes("="))) throw new Failure("invalid", "--answer takes ID=VALUE.");
  const open = questions.filter(({ id }) => !typed.has(id));
  if (process.stdin.isTTY) for (const question of open) typed.set(question.id, await prompt(question));
  else if (open.some(({ isOptional }) => !isOptional)) {
    const flags = open.map(
      ({ id, label, input, isOptional }) =>
        `--answer ${id}=${input === "text" ? "VALUE" : "@FILE"}   ${label}${isOptional ? " (optional)" : ""}`,
    );
    throw new Failure("invalid", "This fix needs answers.", { command: flags.join("\n  ") });
  }
  const entries = [...typed].map(
    async ([id, text]) =>
      [
        id,
        await resolveAnswer(
          text,
          questions.find((question) => question.id === id),
        ),
      ] as const,
  );
  return Object.fromEntries(await Promise.all(entries));
}

async function followToEnd(
  inspector: Inspector,
  follow: Follow,
  { outcomes, subject, isSlow }: Pick<Preview, "outcomes" | "subject" | "isSlow">,
  { wait, json }: FixOptions,
): Promise<number> {
  const expectsRun = outcomes.some(({ chart, action }) => chart.name === subject?.name && action !== "nothing");
  let told: string | undefined;
  const { judgement, isTimedOut } = await follow({
    expectsRun,
    isSlow,
    timeout: wait,
    onChange: ({ verdict: { state, activity } }) =>
      state === "working" && activity !== told && tell((told = activity ?? "")),
  });
  if (isTimedOut) tell("Stopped following before it had an outcome. `refloat check` shows how it goes on.");
  if (!judgement) return 0;
  const report = reportOf(inspector, judgement);
  (json ? tell : print)(formatReport(report).join("\n"));
  if (report.state === "stuck") return 1;
  return isTimedOut || report.state === "unknown" ? 2 : 0;
}

function explainNoFix(report: Report, json?: boolean): number {
  (json ? tell : print)(formatReport(report).join("\n"));
  tell(
    report.findings.length > 0
      ? "Refloat has no change to the cluster that mends this. Follow the steps above."
      : "Nothing to fix.",
  );
  return report.state === "stuck" ? 1 : report.state === "unknown" ? 2 : 0;
}

export async function runFix(text: string, options: FixOptions): Promise<number> {
  const context = changeContextOf(options);
  return exitingOnRefusal(async () => {
    const subject = parseSubject(text, options.namespace);
    const inspector = await context.inspector();
    const judgement = await inspector.inspect(subject);
    if (!judgement) throw new Failure("not-found", `${describeRef(subject)} does not exist.`);
    const report = reportOf(inspector, judgement);
    const offers = report.findings.flatMap(({ code, fixes }) => fixes.map((fix) => ({ code, ...fix })));
    // A note on a sound chart is acted on only when asked for by name.
    const first = report.findings.find(({ severity }) => severity !== "info");
    const offer = offers.find(({ id, code }) => (options.fix ? id === options.fix : code === first?.code));
    const others = offers.filter((one) => one !== offer).map(({ id, label }) => `--fix ${id}   ${label}`);
    if (others.length > 0) tell(`${offer ? "Other fixes" : "Fixes"} on offer:\n  ${others.join("\n  ")}`);
    if (!offer && options.fix)
      throw new Failure("invalid", `No fix named ${options.fix} is on offer for ${describeRef(subject)}.`);
    if (!offer) return explainNoFix(report, options.json);

    const answers = await answersFor(offer.questions ?? [], options.answer ?? []);
    let follow: Follow | undefined;
    let followFirst: Follow | undefined;
    const intent = { type: "fix", subject, code: offer.code, fix: offer.id, answers } as const;
    const { exitCode, preview, applied } = await previewThenApply(context, intent, options, (shown) => {
      follow = shown.subject && prepareToFollow(inspector, shown.subject);
      followFirst = shown.watchFirst && prepareToFollow(inspector, shown.watchFirst);
    });
    if (!applied || exitCode !== 0 || !follow || options.wait === 0) return exitCode;
    const deadline = Date.now() + (options.wait ?? FOLLOW_TIMEOUT);
    const { outcomes, watchFirst } = preview;
    if (followFirst && watchFirst) {
      const firstCode = await followToEnd(inspector, followFirst, { outcomes, subject: watchFirst }, options);
      if (firstCode !== 0) {
        tell(`${watchFirst.name} has not come back ready. The preview above gives the way back.`);
        return firstCode;
      }
    }
    return followToEnd(inspector, follow, preview, { ...options, wait: Math.max(0, deadline - Date.now()) });
  });
}
