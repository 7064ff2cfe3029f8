import { fieldEvidence } from "@/lib/diagnose/evidence";
import { sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";
import { failingHostOf, fetchErrorOf } from "./fetch-error";

const NO_CHART =
  /no chart name found|chart "[^"]*" not found in|non-absolute URLs should be|^repo \S+ not found|^path "[^"]*" not found|failed to fetch URL : 404|name unknown|unable to locate any tags|URLtags\/list.*404|FetchReference.*not found|^failed to download "/i;

export const chartNotFound: Rule = {
  code: "chart-not-found",
  stage: "fetch",
  severity: "error",
  title: "The chart is not there",
  meaning:
    "The source names a chart that the repository does not have, or gives a bare name with no repository to look in.",
  remedy: "Correct chart, or add repo.",
  chart(chart) {
    if (!chart.isToInstall || chart.isInstalled) return;
    const logged = fetchErrorOf(chart, NO_CHART);
    const fault = SPEC_CHECKS["chart-not-found"](chart.object);
    if (!logged && (!fault || fault.isLikelyOnly)) return;
    const name = chart.spec.chart ?? "";
    const missing = `${failingHostOf(chart)} has no chart ${name
      .replace(/[?#].*/, "")
      .split("/")
      .at(-1)}`;
    return {
      summary:
        chart.sourceType === "name-only" ? `No repo says where to find the chart ${name}` : (fault?.summary ?? missing),
      steps: fault?.suggestion ? [{ text: fault.suggestion, tool: "editor" }] : [],
      evidence: [fieldEvidence(chart.object, ["spec", "chart"], `chart: ${name}`), ...(logged ? [logged] : [])],
      fixes: [sourceFix(chart)],
    };
  },
};
