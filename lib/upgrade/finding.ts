import type { Intent } from "@/lib/change/intent";
import type { Finding, Severity, State } from "@/lib/diagnose/finding";
import type { FixSummary } from "@/lib/diagnose/fix";
import { codeOf, type RuleDoc } from "@/lib/diagnose/rule";
import { isPresent } from "@/lib/kube/collections";
import type { ObjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";

export interface UpgradeFix extends FixSummary {
  /** What the review is asked for. It names keys, and never holds a value. */
  intent: Intent;
}

export interface UpgradeFinding extends Pick<Finding, "code" | "severity" | "summary" | "evidence" | "why" | "steps"> {
  /** Whether to act before the upgrade or after it. */
  when: "before" | "after";
  fixes: UpgradeFix[];
}

/** An Addon or a HelmChart, or the `Cluster` itself. */
export interface UpgradeReport extends ObjectRef {
  /** What the upgrade would leave it in. */
  state: State;
  findings: UpgradeFinding[];
  unchecked: string[];
}

export interface NewImage {
  image: string;
  /** The charts that need it. None for the job image. */
  charts: string[];
  /** An images tarball that was given holds it. All others must be mirrored. */
  isInTarball: boolean;
}

/** All of it is masked. */
export interface Preflight {
  from?: string;
  to: string;
  /** Only those with a finding, blockers first. */
  subjects: UpgradeReport[];
  /** The one change that gives every chart at risk a safer policy. */
  protection?: UpgradeFix;
  /** The new charts that were tried, and how. */
  rehearsed: string[];
  images: NewImage[];
  /** Where the target came from, and what else is worth knowing. */
  notes: string[];
  unchecked: string[];
  /** The part of that which this user may not read. */
  hidden: string[];
  /** Something that was asked for could not be checked, so an empty list proves little. */
  isIncomplete: boolean;
}

export interface ChecklistItem {
  subject: ObjectRef;
  finding: UpgradeFinding;
}

export const HEADINGS: Record<Severity, string> = { error: "Blockers", warning: "Warnings", info: "Worth knowing" };
const SEVERITIES = Object.keys(HEADINGS) as Severity[];

export function bySeverity(a: { severity: Severity } | undefined, b: { severity: Severity } | undefined): number {
  return SEVERITIES.indexOf(a?.severity ?? "info") - SEVERITIES.indexOf(b?.severity ?? "info");
}

export function checklistOf({ subjects }: Preflight): { heading: string; items: ChecklistItem[] }[] {
  const items = subjects.flatMap(({ kind, namespace, name, findings }) =>
    findings.map((finding) => ({ subject: { kind, namespace, name }, finding })),
  );
  return SEVERITIES.map((severity) => ({
    heading: HEADINGS[severity],
    items: items.filter(({ finding }) => finding.severity === severity),
  })).filter((section) => section.items.length > 0);
}

/** What a check does not say is as its code has it, and is to be done before the upgrade. */
export function upgradeFindingOf(
  doc: Omit<RuleDoc, "stage">,
  own: Pick<UpgradeFinding, "summary" | "evidence"> & Partial<UpgradeFinding>,
): UpgradeFinding {
  return { code: codeOf(doc), severity: doc.severity, when: "before", why: doc.meaning, steps: [], fixes: [], ...own };
}

export function countOfSeverity({ subjects }: Preflight, severity: Severity): number {
  return subjects.flatMap(({ findings }) => findings).filter((finding) => finding.severity === severity).length;
}

export function conclusionOf(preflight: Preflight): string {
  const [errors, warnings] = [countOfSeverity(preflight, "error"), countOfSeverity(preflight, "warning")];
  const counts = [errors && countOf(errors, "blocker"), warnings && countOf(warnings, "warning")].filter(isPresent);
  if (counts.length > 0) return `${listOf(counts)}.`;
  return `Nothing stands in the way${preflight.unchecked.length > 0 ? ", in what could be checked" : ""}.`;
}
