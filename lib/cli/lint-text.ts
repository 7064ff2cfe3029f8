import { countOf, plainText } from "@/lib/kube/text";
import type { Problem } from "@/lib/manifest/problem";
import { maskSourceLine } from "@/lib/redact/source-line";
import { maskText } from "@/lib/redact/text";
import { isServerConfig } from "@/lib/site/server/config-lint";
import { maskConfigText } from "@/lib/site/server/describe";
import { parseYaml } from "@/lib/yaml/parse";

const EXCERPT_WIDTH = 120;

export function formatProblems(file: string, source: string, problems: Problem[]): string {
  if (problems.length === 0) return "";
  // The text is masked whole, since a private key is known only by its first line.
  const parsed = parseYaml(source);
  const masked = isServerConfig(file, parsed, false)
    ? visible(maskConfigText(parsed)).split("\n")
    : maskText(visible(source)).split("\n").map(maskSourceLine);
  const lines = source.split("\n");
  return problems
    .map((problem) => {
      const { line, column, severity, code, message, suggestion } = problem;
      const head = `${file}:${line}:${column}: ${severity} ${code}: ${message}`;
      const excerpt = problem.to > 0 ? excerptOf(lines[line - 1] ?? "", masked[line - 1] ?? "", problem) : [];
      return plainText([head, ...excerpt, ...(suggestion ? [`  ${suggestion}`] : []), "\n"].join("\n"));
    })
    .join("");
}

function visible(text: string): string {
  return plainText(text).replaceAll("\t", " ");
}

/** The source line and a caret under it. A long line is cut to the part around the caret. */
function excerptOf(source: string, shown: string, { line, column, from, to }: Problem): string[] {
  const plain = visible(source);
  // Past the start of a mask the columns no longer hold, so the caret stops there.
  const wanted = visible(source.slice(0, column - 1)).length;
  let at = 0;
  while (at < wanted && plain[at] === shown[at]) at++;
  const start = shown.length > EXCERPT_WIDTH ? Math.max(0, at - EXCERPT_WIDTH / 2) : 0;
  const end = Math.min(shown.length, start + EXCERPT_WIDTH);
  const [before, after] = [start > 0 ? "…" : "", end < shown.length ? "…" : ""];
  const carets = "^".repeat(Math.max(1, Math.min(to - from, end - at)));
  return [
    `  ${line} | ${before}${shown.slice(start, end)}${after}`,
    `  ${" ".repeat(String(line).length)} | ${" ".repeat(before.length + at - start)}${carets}`,
  ];
}

export function summaryOf(problems: Problem[], files: number, passedOver: number): string {
  const count = (severity: Problem["severity"]): number => problems.filter((one) => one.severity === severity).length;
  const [errors, warnings] = [count("error"), count("warning")];
  const result =
    errors + warnings === 0 ? "No problems" : `${countOf(errors, "error")} and ${countOf(warnings, "warning")}`;
  const others = passedOver > 0 ? ` Passed over ${countOf(passedOver, "file")} not meant for a server.` : "";
  return `${result} in ${countOf(files, "file")}.${others}\n`;
}
