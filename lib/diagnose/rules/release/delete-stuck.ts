import { fieldEvidence } from "@/lib/diagnose/evidence";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { isInClosingNamespace } from "@/lib/diagnose/subjects/chart-wait";
import { HELM_FINALIZERS, isUnmanaged, MARKS } from "@/lib/kube/marks";
import { listOf, sh } from "@/lib/kube/text";

export const deleteStuck: Rule = {
  code: "delete-stuck",
  stage: "release",
  severity: "error",
  title: "The chart's deletion cannot finish",
  meaning:
    "Deleting a HelmChart runs a Job that uninstalls its release, and the object stays until that Job succeeds. Fixing the Job completes the uninstall, even if the deletion was a mistake.",
  remedy: "Decide first whether to keep the release or to remove it.",
  followsCause: true,
  chart(chart, earlier) {
    const cause = earlier.find(({ severity }) => severity === "error");
    if (!chart.isDeleting || (!cause && !chart.overdueOn())) return;
    const { finalizers = [], deletionTimestamp } = chart.object.metadata;
    const isHeldByHelm = finalizers.some((finalizer) => HELM_FINALIZERS.includes(finalizer));
    const { name, namespace } = chart.release;
    const repair =
      cause?.fixes[0] ??
      (isUnmanaged(chart.object)
        ? simpleFix("manage", "", {
            type: "patch",
            object: chart.ref,
            patch: { metadata: { annotations: { [MARKS.unmanaged]: null } } },
          })
        : undefined);
    const evidence = [
      fieldEvidence(
        chart.object,
        ["metadata", "finalizers"],
        `Deleted at ${deletionTimestamp}; held by ${listOf(finalizers)}.`,
      ),
    ];
    if (!isHeldByHelm) return { summary: `It is being deleted, but ${listOf(finalizers)} holds it`, evidence };
    const byHand = {
      text: "To remove the release without the Job, uninstall it yourself, and then choose to keep what is left.",
      command: sh`helm uninstall ${name} --namespace ${namespace}`,
    };
    if (!chart.job && isInClosingNamespace(chart)) {
      const text =
        "Only dropping the chart's finalizer lets the namespace go. What the release holds outside it stays.";
      return {
        summary: `Its namespace ${chart.ref.namespace} is being deleted, so no Job can be made there to uninstall it`,
        evidence,
        steps: [{ text }, ...(chart.newest ? [byHand] : [])],
        fixes: [simpleFix("keep-release", "Drop the finalizer", { type: "keep-release" })],
      };
    }
    return {
      summary: "It is being deleted, but its release cannot be uninstalled",
      evidence,
      steps: [byHand],
      fixes: [
        simpleFix("keep-release", "Keep the release", { type: "keep-release" }),
        ...(repair ? [{ ...repair, id: "remove-release", label: "Remove the release" }] : []),
      ],
    };
  },
};
