import { lacksCni } from "@/lib/diagnose/placement";
import { outageOf } from "@/lib/diagnose/reasons/on-node";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { firstOf } from "@/lib/kube/collections";
import { conditionOf } from "@/lib/kube/nodes";
import { timeOf } from "@/lib/kube/time";
import type { KubeNode } from "@/lib/kube/types";
import { refusalOf } from "./nearest";

/** A node that lacks only its network is not down: that is for the network's own chart to explain. */
function isDown({ world }: TroubledPod, node: KubeNode): boolean {
  const ready = conditionOf(node, "Ready");
  return (
    ready !== undefined &&
    ready.status !== "True" &&
    !lacksCni(node) &&
    !world.isWithin(PATIENCE, timeOf(ready.lastTransitionTime))
  );
}

export const nodeDown: Reason = {
  name: "node-down",
  group: "scheduling",
  title: "The pod's node is down",
  meaning:
    "The node that the pod runs on, or the only one that could take it, has stopped reporting or says that it is not ready. A StatefulSet waits for such a node without end.",
  remedy: "Bring the node back, or delete its Node if it is gone for good.",
  pod(pod) {
    const refusal = refusalOf(pod, "not-ready");
    const node = refusal?.node ?? pod.node();
    if (!node || !isDown(pod, node)) return undefined;
    const outage = outageOf(pod, node);
    return { ...outage, evidence: [...outage.evidence, ...(refusal?.evidence ?? [])] };
  },
  // Only its kubelet can confirm that a pod has stopped, and until then no other takes its place.
  owner: (owner) =>
    firstOf(
      owner.object.kind === "Deployment" && owner.object.spec?.strategy?.type !== "Recreate" ? [] : owner.pods,
      (object) => {
        const pod = new TroubledPod(owner, object);
        const node = pod.node();
        return node && isDown(pod, node) ? outageOf(pod, node) : undefined;
      },
    ),
};
