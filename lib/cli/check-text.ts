import { type State, STATES } from "@/lib/diagnose/finding";
import type { Leftover } from "@/lib/diagnose/leftovers";
import { type Cause, groupByFault, groupByRoot } from "@/lib/diagnose/roots";
import type { ClusterSummary, SharedCause } from "@/lib/inspect/fleet";
import type { Report, ReportedFinding } from "@/lib/inspect/report";
import { groupBy } from "@/lib/kube/collections";
import { describeRef, keyOf, pathOf } from "@/lib/kube/refs";
import { countOf, listOf, plainText, sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { indent, paint } from "./output";

const COLOURS = { stuck: "red", warning: "yellow", working: "cyan", unknown: "dim", healthy: "green" } as const;
const EVIDENCE_LINES = 8;

export function formatSteps(steps: readonly Step[], prefix: string): string[] {
  return steps.flatMap(({ text, command }) => [
    indent(text, prefix),
    ...(command ? [indent(command, " ".repeat(prefix.length + 4))] : []),
  ]);
}

export function formatEvidence(evidence: ReportedFinding["evidence"]): string[] {
  return evidence.flatMap(({ source, text }) => [
    paint("dim", `  ${source}:`),
    indent(text.split("\n").slice(0, EVIDENCE_LINES).join("\n"), "  | "),
  ]);
}

/** With no --fix, the command takes the first fix of the first finding. */
function fixCommandOf(report: Report, code: string, id: string): string {
  const subject = `${report.kind === "HelmChart" ? "" : `${report.kind}/`}${pathOf(report)}`;
  const [first] = report.findings;
  const isDefault = first?.code === code && first.fixes[0]?.id === id;
  return isDefault ? sh`refloat fix ${subject}` : sh`refloat fix ${subject} --fix ${id}`;
}

function formatFinding(
  report: Report,
  { code, summary, evidence, why, steps, fixes, cycle }: ReportedFinding,
): string[] {
  const offers = fixes.map(({ id, label, followsSteps }, index) => ({
    followsSteps,
    line: indent(
      `${followsSteps ? "" : index === 0 ? "Fix: " : "Or: "}${label}, with ${fixCommandOf(report, code, id)}`,
      "  ",
    ),
  }));
  return [
    `  ${paint("bold", summary)} ${paint("dim", `[${code}]`)}`,
    ...formatEvidence(evidence),
    ...(cycle
      ? [
          indent(
            `These wait for one another: ${[...cycle, report].map(({ name }) => name).join(" → ")}. Break the ring at one of them.`,
            "  ",
          ),
        ]
      : []),
    indent(`Why: ${why}`, "  "),
    ...offers.flatMap(({ followsSteps, line }) => (followsSteps ? [] : line)),
    ...formatSteps(steps, "  - "),
    ...offers.flatMap(({ followsSteps, line }) => (followsSteps ? line : [])),
  ];
}

function describeHeld(report: Report): string {
  return `${describeRef(report)}: ${report.findings[0]?.summary} [${report.findings[0]?.code}]`;
}

export function formatReport(report: Report, blocked: readonly Report[] = [], findings = report.findings): string[] {
  return [
    `${paint(COLOURS[report.state], report.state.toUpperCase())} ${paint("bold", describeRef(report))}`,
    ...(report.activity ? [indent(report.activity, "  ")] : []),
    ...findings.filter(({ severity }) => severity !== "info").flatMap((finding) => formatFinding(report, finding)),
    ...report.unchecked.filter((note) => note !== report.activity).map((note) => indent(`Not checked: ${note}`, "  ")),
    ...blocked.map((other) => indent(`Blocks ${describeHeld(other)}`, "  ")),
    "",
  ];
}

/** A cluster fault is explained once, by the first subject that shows it. The others get a line each. */
function formatCause({ fault, groups }: Cause<Report>): string[] {
  const [{ root, blocked }, ...others] = groups;
  if (!fault) return formatReport(root, blocked);
  const held = [...blocked, ...others.flatMap((group) => [group.root, ...group.blocked])];
  return [
    `${paint("red", "CLUSTER FAULT")} ${paint("bold", fault)}`,
    ...[root, ...held].map((report) => indent(`Holds up ${describeHeld(report)}`, "  ")),
    ...formatReport(root),
    // What is not the fault's doing still needs telling.
    ...held.flatMap((report) => {
      const findings = report.findings.slice(1).filter(({ severity }) => severity !== "info");
      return findings.length > 0 ? formatReport(report, [], findings) : [];
    }),
  ];
}

export function formatLeftover({ summary, steps }: Leftover): string[] {
  return [`${paint("yellow", "LEFT BEHIND")} ${paint("bold", plainText(summary))}`, ...formatSteps(steps, "  - "), ""];
}

/** Healthy subjects get no lines of their own, but what was not read must not pass in silence. */
function formatUnchecked(healthy: readonly Report[]): string[] {
  const notes = healthy.flatMap(({ name, unchecked }) => unchecked.map((note) => ({ name, note })));
  const lines = [...groupBy(notes, ({ note }) => note)].map(([note, some]) => {
    const names = some.map(({ name }) => name);
    return indent(`${listOf(names, 6)}: ${note}`, "  ");
  });
  return lines.length > 0 ? [paint("bold", "Healthy, but not fully checked"), ...lines, ""] : [];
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
    ...groupByFault(groupByRoot(troubled, blockerOf), ({ findings }) => findings[0]?.fault).flatMap(formatCause),
    ...formatUnchecked(reports.filter(({ state }) => state === "healthy")),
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

export function formatFleet(
  clusters: readonly (ClusterSummary & { leftovers: Leftover[] })[],
  shared: readonly SharedCause[],
): string {
  const width = Math.max(...clusters.map(({ context }) => context.length));
  const rows = clusters.flatMap(({ context, counts, failure, causes, leftovers }) => [
    `${paint("bold", context.padEnd(width))}  ${failure ? paint("red", failure.message) : formatCounts(counts)}`,
    ...causes.map(({ code, names }) => indent(`${code}: ${listOf(names, 6)}`, "  ")),
    ...leftovers.map(({ summary }) => indent(summary, "  ")),
  ]);
  return [rows.join("\n"), ...formatSharedCauses(shared)].join("\n\n");
}

export function formatSharedCauses(shared: readonly SharedCause[]): string[] {
  const common = shared.map(({ code, title, contexts }) =>
    plainText(`  ${title} [${code}], on ${countOf(contexts.length, "cluster")}: ${listOf(contexts, 6)}`),
  );
  return common.length > 0 ? [[paint("bold", "Shared causes"), ...common].join("\n")] : [];
}
