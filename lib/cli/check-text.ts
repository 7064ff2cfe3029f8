import { type State, STATES, type Step } from "@/lib/diagnose/finding";
import { groupByRoot } from "@/lib/diagnose/roots";
import type { ClusterSummary, SharedCause } from "@/lib/inspect/fleet";
import type { Report, ReportedFinding } from "@/lib/inspect/report";
import { describeRef, keyOf, pathOf } from "@/lib/kube/refs";
import { countOf, listOf, plainText, sh } from "@/lib/kube/text";
import { indent, paint } from "./output";

const COLOURS = { stuck: "red", warning: "yellow", working: "cyan", unknown: "dim", healthy: "green" } as const;
const EVIDENCE_LINES = 8;

export function formatSteps(steps: readonly Step[], prefix: string): string[] {
  return steps.flatMap(({ text, command }) => [
    indent(text, prefix),
    ...(command ? [indent(command, " ".repeat(prefix.length + 4))] : []),
  ]);
}

function formatFinding(
  report: Report,
  { code, summary, evidence, why, steps, fixes, cycle }: ReportedFinding,
): string[] {
  const subject = `${report.kind === "HelmChart" ? "" : `${report.kind}/`}${pathOf(report)}`;
  const quotes = evidence.flatMap(({ source, text }) => [
    paint("dim", `  ${source}:`),
    indent(text.split("\n").slice(0, EVIDENCE_LINES).join("\n"), "  | "),
  ]);
  return [
    `  ${paint("bold", summary)} ${paint("dim", `[${code}]`)}`,
    ...quotes,
    ...(cycle
      ? [
          indent(
            `These wait for one another: ${[...cycle, report].map(({ name }) => name).join(" → ")}. Break the ring at one of them.`,
            "  ",
          ),
        ]
      : []),
    indent(`Why: ${why}`, "  "),
    ...fixes.map(({ id, label }, index) =>
      index === 0
        ? indent(`Fix: ${label}, with ${sh`refloat fix ${subject}`}`, "  ")
        : indent(`Or: ${label}, with ${sh`--fix ${id}`}`, "  "),
    ),
    ...formatSteps(steps, "  - "),
  ];
}

export function formatReport(report: Report, blocked: readonly Report[] = []): string[] {
  return [
    `${paint(COLOURS[report.state], report.state.toUpperCase())} ${paint("bold", describeRef(report))}`,
    ...(report.activity ? [indent(report.activity, "  ")] : []),
    ...report.findings
      .filter(({ severity }) => severity !== "info")
      .flatMap((finding) => formatFinding(report, finding)),
    ...report.unchecked.filter((note) => note !== report.activity).map((note) => indent(`Not checked: ${note}`, "  ")),
    ...blocked.map((other) =>
      indent(`Blocks ${describeRef(other)}: ${other.findings[0]?.summary} [${other.findings[0]?.code}]`, "  "),
    ),
    "",
  ];
}

export function formatReports(reports: readonly Report[], withRisks: boolean): string[] {
  const troubled = reports.filter(({ state }) => state !== "healthy");
  const blockerOf = ({ findings }: Report): string | undefined =>
    findings[0]?.blockedBy && keyOf(findings[0].blockedBy);
  const risks = reports.flatMap((report) =>
    report.findings.flatMap(({ code, summary }) =>
      code === "reinstall-risk" ? [indent(`${pathOf(report)}: ${summary}`, "  ")] : [],
    ),
  );
  return [
    ...groupByRoot(troubled, blockerOf).flatMap(({ root, blocked }) => formatReport(root, blocked)),
    ...(withRisks
      ? [
          paint("bold", risks.length > 0 ? "At risk of a reinstall" : "No chart is at risk of a reinstall."),
          ...risks,
          "",
        ]
      : []),
  ];
}

export function formatCounts(counts: Record<State, number>): string {
  return (
    STATES.flatMap((state) => (counts[state] > 0 ? [paint(COLOURS[state], `${counts[state]} ${state}`)] : [])).join(
      ", ",
    ) || "No addons."
  );
}

export function formatFleet(clusters: readonly ClusterSummary[], shared: readonly SharedCause[]): string {
  const width = Math.max(...clusters.map(({ context }) => context.length));
  const rows = clusters.flatMap(({ context, counts, failure, causes }) => [
    `${paint("bold", context.padEnd(width))}  ${failure ? paint("red", failure.message) : formatCounts(counts)}`,
    ...causes.map(({ code, names }) => indent(`${code}: ${listOf(names, 6)}`, "  ")),
  ]);
  const common = shared.map(({ code, title, contexts }) =>
    plainText(`  ${title} [${code}], on ${countOf(contexts.length, "cluster")}: ${listOf(contexts, 6)}`),
  );
  return [...rows, ...(common.length > 0 ? ["", paint("bold", "Shared causes"), ...common] : [])].join("\n");
}
