import type { Report, ReportedFinding } from "@/lib/inspect/report";
import { describeRef } from "@/lib/kube/refs";

function escape(text: string): string {
  return text.replace(/[\\`*_[\]<>#|@]/g, "\\$&").replaceAll("\n", " ");
}

/** A fence longer than any run of backticks inside, so that the text cannot close it. */
function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}\n${text}\n${fence}`;
}

/** A finding for a bug report. It is already masked. */
export function findingAsMarkdown(
  report: Report,
  { code, severity, summary, evidence, why, steps, blockedBy }: ReportedFinding,
): string {
  const parts = [
    `### ${escape(summary)}`,
    `${escape(describeRef(report))} is ${report.state}: \`${code}\` (${severity})${blockedBy ? `, blocked by ${escape(describeRef(blockedBy))}` : ""}`,
    ...evidence.flatMap(({ source, text }) => [`${escape(source)}:`, fenced(text)]),
    `**Why:** ${escape(why)}`,
    ...steps.flatMap(({ text, command }) => [escape(text), ...(command ? [fenced(command)] : [])]),
    ...report.unchecked.map((note) => `**Not checked:** ${escape(note)}`),
  ];
  return `${parts.join("\n\n")}\n`;
}
