import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { weakensPolicy } from "@/lib/helm/controller";

export const failurePolicyOverridden: Rule = {
  code: "failure-policy-overridden",
  stage: "declaration",
  severity: "warning",
  title: "The HelmChartConfig overrides a safer failure policy",
  meaning:
    "The API server fills in failurePolicy: reinstall on a HelmChartConfig that sets none, and the config's policy wins. So a failed upgrade uninstalls the release, although the HelmChart says otherwise.",
  remedy: "Repeat the chart's policy in the HelmChartConfig.",
  chart({ spec: { failurePolicy: wanted }, config, object, isToInstall }) {
    if (!isToInstall || !config || !weakensPolicy(object, config)) return;
    if (config.facts?.declaredKeys?.includes("failurePolicy")) return;
    return {
      summary: `The chart's failure policy is ${wanted}, but its HelmChartConfig makes it reinstall`,
      evidence: [
        fieldEvidence(object, ["spec", "failurePolicy"], `failurePolicy: ${wanted}`),
        fieldEvidence(config, ["spec", "failurePolicy"], "failurePolicy: reinstall"),
      ],
      fixes: [simpleFix("repeat-policy", `Set ${wanted} in the HelmChartConfig`, { type: "policy", policy: wanted })],
    };
  },
};
