import { statusEvidence } from "@/lib/diagnose/evidence";
import { isHeldByHiddenTaint } from "@/lib/diagnose/placement";
import { equals, named } from "@/lib/diagnose/reasons/keys";
import type { Change, Explanation, Reason } from "@/lib/diagnose/reasons/reason";
import { firstLineOf, listOf } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";

export const notScheduled: Reason = {
  name: "not-scheduled",
  group: "scheduling",
  title: "The scheduler has not placed the pod",
  meaning:
    "No scheduler has looked at the pod, a gate holds it back, or the scheduler gives a reason that Refloat cannot follow further.",
  remedy: "Start the scheduler that the pod names, or go by its message.",
  isPatient: true,
  pod(pod) {
    const fit = pod.fit();
    if (!fit || isHeldByHiddenTaint(pod.world, pod.object)) return undefined;
    const { schedulerName = "default-scheduler", schedulingGates = [] } = pod.object.spec ?? {};
    const explain = (summary: string, step: Step | Change): Explanation => ({
      summary,
      evidence: fit.evidence.length > 0 ? fit.evidence : [statusEvidence(pod.object, "Pending")],
      steps: [step],
    });
    const gates = listOf(schedulingGates.map(({ name }) => name));
    if (gates)
      return explain(`its pod is held by the scheduling gate ${gates}`, {
        text: `The controller that set ${gates} must remove it. See that it runs.`,
      });
    if (pod.world.canSee("Node") && pod.world.view.list("Node").length === 0)
      return explain("the cluster has no nodes", { text: "Join an agent, or run a server without disable-agent." });
    if (fit.message)
      return explain(
        `the scheduler says: ${firstLineOf(fit.message.replace(/\. (preemption|no new claims).*/s, ""))}`,
        { text: "Compare the nodes.", tool: "nodes" },
      );
    return schedulerName === "default-scheduler"
      ? explain("the scheduler has not looked at it", {
          text: "kube-scheduler does not run. See that no server lacks it because of disable-scheduler, and look for its errors in the servers' logs.",
        })
      : explain(`the scheduler ${schedulerName} has not looked at it`, {
          text: `Install ${schedulerName}, or ask for default-scheduler`,
          field: "schedulerName",
          keys: [{ key: named("schedulerName"), holds: equals(schedulerName) }],
        });
  },
};
