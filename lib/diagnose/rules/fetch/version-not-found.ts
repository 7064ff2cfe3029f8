import { sourceFix, versionFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { fetchErrorOf, hostOf } from "./fetch-error";

const NO_VERSION =
  /no chart version found|chart "[^"]*" version "[^"]*" not found|could not locate a version matching|improper constraint/i;
const NO_TAG = /:v?\d[\w.+-]*: not found|manifest unknown/i;

export const versionNotFound: Rule = {
  code: "version-not-found",
  stage: "fetch",
  severity: "error",
  title: "The chart has no such version",
  meaning:
    "The repository has the chart, but no version that matches. version is the chart's own version, not the application's, and a pre-release must be named exactly.",
  remedy: "Choose a version that the repository has.",
  chart(chart) {
    const { version } = chart.spec;
    const listed = fetchErrorOf(chart, NO_VERSION);
    const evidence = listed ?? (chart.sourceType === "oci" ? fetchErrorOf(chart, NO_TAG) : undefined);
    if (!evidence) return;
    return {
      summary: version
        ? `${hostOf(chart)} has no version ${version} of the chart`
        : `${hostOf(chart)} has no stable version of the chart`,
      evidence: [evidence],
      steps: listed ? [] : [{ text: "A registry gives the same answer for a wrong chart path, so check that too." }],
      fixes: [...versionFixes(chart), sourceFix(chart)],
    };
  },
};
