import type { Report, ReportedFinding } from "@/lib/inspect/report";
import { escapeMarkdown as escape, fenced } from "@/lib/kube/markdown";
import { describeRef } from "@/lib/kube/refs";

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
