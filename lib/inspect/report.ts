import type { Finding, Verdict } from "@/lib/diagnose/finding";
import type { FixSummary } from "@/lib/diagnose/fix";
import type { Judgement } from "@/lib/diagnose/judge";
import { plainText } from "@/lib/kube/text";
import type { Inspector } from "./inspector";
import { maskerOf } from "./secrets";

/** A finding that is safe to show: masked, and plain data. */
export interface ReportedFinding extends Omit<Finding, "fixes"> {
  fixes: FixSummary[];
}

export interface Report extends Omit<Verdict, "findings"> {
  findings: ReportedFinding[];
}

export function reportOf(inspector: Inspector, { verdict }: Judgement): Report {
  if (verdict.findings.length + verdict.unchecked.length === 0) return { ...verdict, findings: [] };
  const masker = maskerOf(inspector, verdict);
  const clean = (text: string): string => masker.text(plainText(text));
  const own = (text: string, quoted?: string[]): string => masker.sentence(plainText(text), quoted);
  const reported = (finding: Finding): ReportedFinding => {
    const quoted = finding.evidence.map(({ text }) => plainText(text));
    return {
      ...finding,
      summary: own(finding.summary, quoted),
      fault: finding.fault && own(finding.fault, quoted),
      evidence: finding.evidence.map((one) => ({ ...one, source: plainText(one.source), text: clean(one.text) })),
      // Steps and fixes are Refloat's own words around names of objects.
      steps: finding.steps.map((step) => ({ ...step, text: plainText(step.text) })),
      fixes: finding.fixes.map(({ id, label, questions, followsSteps }) => ({
        id,
        label: plainText(label),
        questions,
        followsSteps,
      })),
    };
  };
  return {
    ...verdict,
    activity: verdict.activity && own(verdict.activity),
    unchecked: verdict.unchecked.map((text) => own(text)),
    findings: verdict.findings.map(reported),
  };
}
