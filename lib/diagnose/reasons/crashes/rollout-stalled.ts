import { eventEvidence, eventsAbout } from "@/lib/diagnose/evidence";
import { containerdLogStep } from "@/lib/diagnose/pull-advice";
import type { Explanation, Reason } from "@/lib/diagnose/reasons/reason";
import { isAwaited } from "@/lib/diagnose/subjects/workloads";
import { listOf } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";

export const rolloutStalled: Reason = {
  name: "rollout-stalled",
  group: "crashes",
  title: "The rollout has passed its deadline",
  meaning: "Nothing is seen to fail, but the pods have not come.",
  remedy: "Look at the node, or at the controller that should make the pod.",
  isLastResort: true,
  owner(owner) {
    const { subject, object, pods, role } = owner;
    if (role !== "workload") return undefined;
    const waiting = pods.find((pod) => isAwaited(pod, object));
    const leaving = pods.find(({ metadata }) => metadata.deletionTimestamp);
    const events = eventsAbout(subject.world, waiting ?? object);
    const event = events.findLast(({ type }) => type === "Warning") ?? events.at(-1);
    const explain = (detail: string, step: Step): Explanation => ({
      summary: `its rollout has passed its deadline${detail}`,
      evidence: [event && eventEvidence(event)],
      steps: [step],
    });
    if (waiting) {
      const node = waiting.spec?.nodeName ?? "its node";
      return event?.reason === "Pulling"
        ? explain(`: ${node} is still pulling an image`, {
            text: "A node pulls one image at a time. A nearer mirror or a tarball on the node is faster.",
            tool: "registries",
          })
        : explain("", containerdLogStep(subject, node, waiting.metadata.name));
    }
    if (leaving) {
      const finalizers = listOf(leaving.metadata.finalizers ?? []);
      const text = finalizers
        ? `The finalizer ${finalizers} holds it. Fix its controller, or remove it.`
        : `The kubelet on ${leaving.spec?.nodeName} cannot stop it, most often for a volume that will not unmount. Its log says which.`;
      return explain(`: the old pod ${leaving.metadata.name} does not go away`, { text });
    }
    return explain(pods.length === 0 ? ", and it has no pod" : "", {
      text: "kube-controller-manager makes these pods. Look for its errors in the servers' logs.",
    });
  },
};
