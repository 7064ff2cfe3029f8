import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { patchSpec } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { subjectRef } from "@/lib/kube/refs";
import { createdAt } from "@/lib/kube/time";
import type { HelmChart, HelmChartConfig } from "@/lib/kube/types";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

function detect(object: HelmChart | HelmChartConfig): Detection | undefined {
  const fault = SPEC_CHECKS["values-unparsable"](object);
  if (!fault?.inner) return undefined;
  const { line, column } = fault.inner;
  const ref = subjectRef(object.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig", object.metadata);
  return {
    summary: `The values of ${object.kind === "HelmChart" ? "the HelmChart" : "the HelmChartConfig"} do not parse at line ${line}`,
    // The line itself is not quoted: text that does not parse cannot be masked.
    evidence: [fieldEvidence(object, fault.path, `Line ${line}, column ${column}: ${fault.summary}.`)],
    steps: [{ text: "Open the editor, which marks the line.", tool: "editor" }],
    fixes: [
      {
        id: "values",
        label: "Replace the values",
        questions: [{ id: "valuesContent", label: "Values (YAML)", input: "multiline" }],
        actions: ({ valuesContent = "" }) => [patchSpec({ ref }, { valuesContent })],
      },
    ],
  };
}

/** Helm has read these very values, whatever our reader makes of them. */
function isInstalledAsWritten(chart: ChartSubject): boolean {
  return chart.isInstalled && chart.job !== undefined && chart.editedAt <= createdAt(chart.job);
}

export const valuesUnparsable: Rule = {
  code: "values-unparsable",
  stage: "declaration",
  severity: "error",
  title: "The values are not valid YAML",
  meaning:
    "To the API server valuesContent is only text, so it accepts anything there. Helm then cannot read it, and installs or upgrades nothing.",
  remedy: "Fix the line in the editor.",
  config({ object, chart, world }) {
    const found = detect(object);
    return found && !(chart && isInstalledAsWritten(new ChartSubject(chart, world))) && found;
  },
  chart(chart) {
    if (!chart.isToInstall || isInstalledAsWritten(chart)) return;
    const inConfig = chart.config && detect(chart.config);
    const found =
      detect(chart.object) ?? (inConfig && { ...inConfig, blockedBy: { ...chart.ref, kind: "HelmChartConfig" } });
    if (found) return found;

    const failure = chart.failure();
    const file = /^failed to parse \/config\/(\S+):/.exec(failure?.message ?? "")?.[1];
    if (!failure || (!file && !/^failed parsing --set/.test(failure.message))) return;
    if (!file) {
      const text = "Move the entry that the error names to valuesContent, where nothing needs escaping.";
      return {
        summary: "Helm cannot parse spec.set",
        why: "Each entry of set goes to Helm's --set, which reads commas, dots, brackets and backslashes as syntax.",
        evidence: [failure.evidence],
        steps: [{ text, tool: "editor" }],
      };
    }
    const where = /secret/i.test(file) ? "a values Secret" : "the values";
    return {
      summary: `Helm cannot parse ${where}`,
      evidence: [failure.evidence],
      steps: [{ text: `Fix ${where}.`, tool: "editor" }],
    };
  },
};
