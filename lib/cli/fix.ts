import type { Question } from "@/lib/diagnose/fix";
import { valueFix } from "@/lib/diagnose/offers";
import { MAX_CHART_CONTENT_BYTES } from "@/lib/helm/archive";
import { FOLLOW_TIMEOUT } from "@/lib/inspect/follow";
import { type Report, reportOf } from "@/lib/inspect/report";
import { uniqueBy } from "@/lib/kube/collections";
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
}

async function readAnswer(path: string, question: Question | undefined): Promise<string> {
  const bytes = await requireInput(path, MAX_CHART_CONTENT_BYTES);
  if (question?.input === "archive") return bytes.toString("base64");
  return question?.input === "multiline" ? decodeText(bytes) : decodeText(bytes).replace(/\r?\n$/, "");
}

/** What is typed is the answer, whatever it starts with, unless the question asks for a file. */
async function prompt(asked: Question): Promise<string> {
  const { label, help, input, suggestion } = asked;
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
  const typed = await answer.finally(() => terminal.close());
  return takesFile && typed ? readAnswer(typed, asked) : typed;
}

async function answersFor(questions: readonly Question[], given: readonly string[]): Promise<Record<string, string>> {
  if (given.some((pair) => !pair.includes("="))) throw new Failure("invalid", "--answer takes ID=VALUE.");
  const answers = new Map<string, string>();
  for (const pair of given) {
    const [id, text] = [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)];
    const question = questions.find((one) => one.id === id);
    answers.set(id, text.startsWith("@") ? await readAnswer(text.slice(1), question) : text);
  }
  const open = questions.filter(({ id }) => !answers.has(id));
  if (process.stdin.isTTY) for (const question of open) answers.set(question.id, await prompt(question));
  else if (open.some(({ isOptional }) => !isOptional)) {
    const flags = open.map(({ id, label, input, suggestion, isOptional }) => {
      const start = suggestion && input === "text" ? `; start from ${suggestion}` : "";
      return `--answer ${id}=${input === "text" ? "VALUE" : "@FILE"}   ${label}${isOptional ? " (optional)" : ""}${start}`;
    });
    throw new Failure("invalid", "This fix needs answers.", { command: flags.join("\n  ") });
  }
  return Object.fromEntries(answers);
}

function explainNoFix(report: Report, json?: boolean): number {
  (json ? tell : print)(formatReport(report).join("\n"));
  tell(
    report.findings.length > 0
      ? "Refloat has no change to the cluster that fixes this. Follow the steps above."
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
    const chosen = offers.find(({ id, code }) => (options.fix ? id === options.fix : code === first?.code));
    const namesKey = (options.fix ?? "value") === "value" && options.answer?.some((pair) => pair.startsWith("key="));
    const asksKey = chosen?.questions?.some(({ id }) => id === "key");
    const offer = namesKey && first && !asksKey ? { code: first.code, ...valueFix() } : chosen;
    const others = uniqueBy(offers, ({ id }) => id)
      .filter(({ id }) => id !== offer?.id)
      .map(({ id, label }) => `--fix ${id}   ${label}`);
    if (others.length > 0) tell(`${offer ? "Other fixes" : "Fixes"} on offer:\n  ${others.join("\n  ")}`);
    if (!offer && options.fix)
      throw new Failure("invalid", `No fix named ${options.fix} is on offer for ${describeRef(subject)}.`);
    if (!offer) return explainNoFix(report, options.json);

    const answers = await answersFor(offer.questions ?? [], options.answer ?? []);
    const intent = { type: "fix", subject, code: offer.code, fix: offer.id, answers } as const;
    return (await previewThenApply(context, intent, { wait: FOLLOW_TIMEOUT, ...options })).exitCode;
  });
}
