import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { isPresent } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";

export const reinstallRisk: Rule = {
  code: "reinstall-risk",
  stage: "release",
  severity: "info",
  title: "A failed upgrade would uninstall something vital",
  meaning:
    "Its failure policy is reinstall, so if an upgrade fails, the next try uninstalls the release first. A cluster upgrade also upgrades its packaged charts.",
  remedy: "Set failurePolicy to retry, or to abort on older controllers, before the next upgrade.",
  chart(chart) {
    if (chart.policy !== "reinstall" || !chart.newest || !chart.isToInstall || chart.isIgnored) return;
    const contents = chart.releaseFacts()?.contents ?? chart.object.facts?.archive?.contents;
    const roles = [...chart.roles(), ...(contents?.roles ?? [])];
    const held = [
      roles.includes("cni") && "the pod network",
      roles.includes("dns") && "cluster DNS",
      contents?.hasTemplatedCrds && "CRDs and all their objects",
      (contents?.hasVolumes ??
        chart
          .workloads()
          .some(({ spec }) => spec?.volumeClaimTemplates?.length || spec?.template?.spec?.volumes?.length)) &&
        "volumes",
    ].filter(isPresent);
    if (held.length === 0) return;
    const holder = chart.config?.spec?.failurePolicy ? chart.config : chart.object;
    return {
      summary: `A failed upgrade would uninstall it, and it holds ${listOf(held)}`,
      evidence: [
        fieldEvidence(
          holder,
          ["spec", "failurePolicy"],
          holder.spec?.failurePolicy ? "failurePolicy: reinstall" : "failurePolicy is not set, which means reinstall",
        ),
      ],
      fixes: [simpleFix("safer-policy", "Choose a safer policy", { type: "policy" })],
    };
  },
};
