import { replicasChange } from "@/lib/diagnose/reasons/keys";
import type { Explanation, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { lacksOwnNode, readinessOf } from "@/lib/diagnose/subjects/workloads";
import { countOf } from "@/lib/kube/text";

export function explainSpare({ owner, fit }: TroubledPod): Explanation {
  const wanted = readinessOf(owner.object).wanted;
  const placed = owner.pods.filter(
    ({ spec, status, metadata }) => spec?.nodeName && status?.phase !== "Failed" && !metadata.deletionTimestamp,
  ).length;
  return {
    summary: `its ${wanted} replicas may not share a node, and there is room for only ${placed}`,
    evidence: fit()?.evidence ?? [],
    steps: [
      replicasChange(owner, "Ask for no more replicas than there are nodes", placed),
      { text: `Or add ${countOf(wanted - placed, "node")}, and the waiting pods start there.` },
    ],
  };
}

export const tooFewNodes: Reason = {
  name: "too-few-nodes",
  group: "scheduling",
  title: "There are more replicas than nodes",
  meaning:
    "The replicas may not share a node, because of an anti-affinity, a spread rule or a host port. A program that needs a quorum does not become ready without them.",
  remedy: "Lower the replicas, or add nodes.",
  isPatient: true,
  pod: (pod) => (lacksOwnNode(pod.object, pod.fit(), pod.owner.pods) ? explainSpare(pod) : undefined),
};
