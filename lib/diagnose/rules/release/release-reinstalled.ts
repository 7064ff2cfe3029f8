import { statusEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { lastExitOf } from "@/lib/diagnose/subjects/run";

export const releaseReinstalled: Rule = {
  code: "release-reinstalled",
  stage: "release",
  severity: "warning",
  title: "The last run uninstalled the release and installed it anew",
  meaning:
    "Under the default policy, reinstall, a run that finds a failed release uninstalls it first. Whatever the release held was deleted and made again, volumes included, and its history starts over.",
  remedy: "Check its data, and choose a safer failurePolicy.",
  chart(chart) {
    const message = lastExitOf(chart.pod)?.message ?? "";
    if (!chart.pod || !chart.isToInstall || !chart.isInstalled || !/^Uninstalling \S+ helm(_v3)? chart/m.test(message))
      return;
    return {
      summary: "The last run found the release failed, uninstalled it, and installed it anew",
      evidence: [statusEvidence(chart.pod, message.trim())],
      steps: [{ text: "Check that its data is intact. This warning goes with the chart's next run." }],
      fixes:
        chart.nextRun().onFailure === "reinstall"
          ? [simpleFix("safer-policy", "Choose a safer policy", { type: "policy" })]
          : [],
    };
  },
};
