import { fieldEvidence } from "@/lib/diagnose/evidence";
import { archiveFix, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

const LOAD_ERROR =
  /does not appear to be a (gzipped|valid chart) archive|Chart\.yaml file is missing|^validation: chart\.metadata|chart illegally|^(cannot load (Chart|values)\.yaml|gzip: |archive\/tar: )/;

export const chartContentInvalid: Rule = {
  code: "chart-content-invalid",
  stage: "declaration",
  severity: "error",
  title: "chartContent is not a chart archive",
  meaning: "chartContent must be the base64 of a packaged chart: the .tgz that helm package makes.",
  remedy: "Upload the .tgz again.",
  chart(chart) {
    if (!chart.isToInstall || chart.sourceType !== "inline" || chart.isInstalled) return;
    const fault = SPEC_CHECKS["chart-content-invalid"](chart.object);
    const failure = fault ? undefined : chart.failure();
    const evidence = fault
      ? fieldEvidence(chart.object, fault.path, `${fault.summary}.`)
      : failure && LOAD_ERROR.test(failure.message) && failure.evidence;
    return (
      evidence && {
        summary: "chartContent is not a packaged chart",
        evidence: [evidence],
        fixes: [archiveFix(chart), sourceFix(chart, "Use a repository instead")],
      }
    );
  },
};
