import { FORCE_CONFLICTS_FIX, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { whoHasSet } from "@/lib/helm/conflicts";
import type { Policy } from "@/lib/helm/controller";
import { unique } from "@/lib/kube/collections";
import { describeRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";

export const AFTERWARDS: Record<Policy, string> = {
  reinstall: "and the try after it will uninstall the release",
  retry: "and will be tried again without end",
  abort: "and the release will stay failed",
};
const MAX_QUOTED = 8;

export const upgradeWouldConflict: Rule = {
  code: "upgrade-would-conflict",
  stage: "release",
  severity: "warning",
  title: "The next run will fail on a field that was set by hand",
  meaning:
    "Helm 4 applies objects on the server, which refuses to overwrite a field that another manager has changed, even with kubectl scale. Any run then fails, also one that a server's upgrade starts.",
  remedy: "Give the chart the same value, or set forceConflicts so that the chart's value wins.",
  chart(chart) {
    const { conflicts } = chart.members();
    const [first] = conflicts;
    if (!first) return;
    const { onFailure, saferPolicy } = chart.nextRun();
    const fields = listOf(unique(conflicts.map(({ field }) => field)), 2);
    const isOne = conflicts.every(({ ref }) => ref === first.ref);
    return {
      summary: `${whoHasSet(conflicts.map(({ manager }) => manager))} ${fields} of ${isOne ? `${first.ref.kind} ${first.ref.name}` : "its objects"}, so the next run will fail, ${AFTERWARDS[onFailure]}`,
      evidence: conflicts.slice(0, MAX_QUOTED).map(({ ref, manager, field, values }) => ({
        source: `metadata.managedFields of ${describeRef(ref)}`,
        text: `${manager} has set ${field} to ${values ?? "another value than the chart's"}.`,
      })),
      steps: [
        {
          text: "To keep the live value, give the chart the same one. Where an autoscaler or operator sets it, have the chart leave the field out.",
          tool: "editor",
        },
      ],
      fixes: [
        ...(chart.controller().canForceConflicts ? [FORCE_CONFLICTS_FIX] : []),
        ...(saferPolicy ? [simpleFix("safer-policy", "Choose a safer policy", { type: "policy" })] : []),
      ],
    };
  },
};
