import type { Finding, Verdict } from "@/lib/diagnose/finding";
import type { FixSummary } from "@/lib/diagnose/fix";
import type { Judgement } from "@/lib/diagnose/judge";
import { releaseWant } from "@/lib/diagnose/wants";
import { revisionsOf } from "@/lib/helm/revisions";
import { isPresent } from "@/lib/kube/collections";
import type { SubjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { plainText } from "@/lib/kube/text";
import { type SecretHolders, subjectMasker } from "@/lib/redact/subject";
import { hideAll } from "@/lib/redact/text";
import { type Masker, patternMasker } from "@/lib/redact/tree";
import type { Inspector } from "./inspector";

/** A finding that is safe to show: masked, and plain data. */
export interface ReportedFinding extends Omit<Finding, "fixes"> {
  fixes: FixSummary[];
}

export interface Report extends Omit<Verdict, "findings"> {
  findings: ReportedFinding[];
}

/** All in the cache that can hold this subject's secrets. */
export function secretHoldersOf({ source: { state }, evidence }: Inspector, ref: SubjectRef): SecretHolders {
  // An Addon's errors can quote the chart in its file.
  const chart = ref.kind === "Addon" ? state.find("HelmChart", INDEX.addon(ref.name))[0] : state.get("HelmChart", ref);
  const revisions = chart ? revisionsOf(state, chart) : [];
  return {
    chart,
    config: state.get("HelmChartConfig", ref),
    jobs: state.find("Job", INDEX.chart(ref)),
    releaseConfigs: revisions.map((revision) => evidence.known(releaseWant(revision))?.config).filter(isPresent),
  };
}

export function maskerOf(inspector: Inspector, ref: SubjectRef): Masker {
  try {
    return subjectMasker(secretHoldersOf(inspector, ref));
  } catch {
    // A malformed object has no verdict that could quote it.
    return patternMasker(hideAll);
  }
}

export function reportOf(inspector: Inspector, { verdict }: Judgement): Report {
  if (verdict.findings.length + verdict.unchecked.length === 0) return { ...verdict, findings: [] };
  const masker = maskerOf(inspector, verdict);
  const clean = (text: string): string => masker.text(plainText(text));
  return {
    ...verdict,
    activity: verdict.activity && clean(verdict.activity),
    unchecked: verdict.unchecked.map(clean),
    findings: verdict.findings.map((finding) => ({
      ...finding,
      summary: clean(finding.summary),
      evidence: finding.evidence.map((one) => ({ ...one, source: plainText(one.source), text: clean(one.text) })),
      // Steps and fixes are Refloat's own words around names of objects.
      steps: finding.steps.map((step) => ({ ...step, text: plainText(step.text) })),
      fixes: finding.fixes.map(({ id, label, questions }) => ({ id, label: plainText(label), questions })),
    })),
  };
}
