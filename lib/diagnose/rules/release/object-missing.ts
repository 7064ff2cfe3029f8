import { RERUN_FIX } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { isWorkloadKind } from "@/lib/kube/kinds";
import { listOf } from "@/lib/kube/text";

export const objectMissing: Rule = {
  code: "object-missing",
  stage: "release",
  severity: "warning",
  title: "An object of the release no longer exists",
  meaning:
    "It was deleted after the install. The controller does not watch what a release holds, so only another run brings it back.",
  remedy: "Run the Job again. If it was deleted on purpose, turn it off in the values, or the next run makes it anew.",
  chart(chart) {
    const missing = chart.members().missing.filter(({ kind }) => !isWorkloadKind(kind));
    if (missing.length === 0) return;
    const names = missing.map(({ kind, name }) => `${kind} ${name}`);
    const holdsData = missing.find(
      ({ kind }) => kind === "PersistentVolumeClaim" || kind === "CustomResourceDefinition",
    );
    return {
      summary: `${listOf(names, 3)} ${names.length === 1 ? "belongs to the release, but does" : "belong to the release, but do"} not exist`,
      evidence: [
        {
          source: `Release ${chart.release.name}, revision ${chart.newest?.number}`,
          text: `Its manifest holds ${listOf(names, 12)}.`,
        },
      ],
      steps: holdsData
        ? [{ text: `A run makes the ${holdsData.kind} anew, but empty. What it held must come from a backup.` }]
        : [],
      fixes: [RERUN_FIX],
    };
  },
};
