import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { HELM_FINALIZERS, isUnmanaged, MARKS } from "@/lib/kube/marks";
import { listOf, sh } from "@/lib/kube/text";

export const deleteStuck: Rule = {
  code: "delete-stuck",
  stage: "release",
  severity: "error",
  title: "The chart's deletion cannot finish",
  meaning:
    "Deleting a HelmChart runs a Job that uninstalls its release, and the object stays until that Job succeeds. Mending the Job completes the uninstall, even if the deletion was a mistake.",
  remedy: "Decide first whether to keep the release or to remove it.",
  followsCause: true,
  chart(chart, earlier) {
    const cause = earlier.find(({ severity }) => severity === "error");
    if (!chart.isDeleting || (!cause && !chart.overdueOn())) return;
    const { finalizers = [], deletionTimestamp } = chart.object.metadata;
    const isHeldByHelm = finalizers.some((finalizer) => HELM_FINALIZERS.includes(finalizer));
    const { name, namespace } = chart.release;
    const mend =
      cause?.fixes[0] ??
      (isUnmanaged(chart.object)
        ? simpleFix("manage", "", {
            type: "patch",
            object: chart.ref,
            patch: { metadata: { annotations: { [MARKS.unmanaged]: null } } },
          })
        : undefined);
    return {
      summary: isHeldByHelm
        ? "It is being deleted, but its release cannot be uninstalled"
        : `It is being deleted, but ${listOf(finalizers)} holds it`,
      evidence: [
        fieldEvidence(
          chart.object,
          ["metadata", "finalizers"],
          `Deleted at ${deletionTimestamp}; held by ${listOf(finalizers)}.`,
        ),
      ],
      steps: isHeldByHelm
        ? [
            {
              text: "To remove the release without the Job, uninstall it yourself, and then choose to keep what is left.",
              command: sh`helm uninstall ${name} --namespace ${namespace}`,
            },
          ]
        : [],
      fixes: isHeldByHelm
        ? [
            simpleFix("keep-release", "Keep the release", { type: "keep-release" }),
            ...(mend ? [{ ...mend, id: "remove-release", label: "Remove the release" }] : []),
          ]
        : [],
    };
  },
};
