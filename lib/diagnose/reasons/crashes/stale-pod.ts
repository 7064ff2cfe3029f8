import { statusEvidence } from "@/lib/diagnose/evidence";
import { deleteCommand } from "@/lib/diagnose/reasons/on-node";
import { crashOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { revisionOf } from "@/lib/diagnose/subjects/workloads";
import { isTrue } from "@/lib/kube/nodes";

export const stalePod: Reason = {
  name: "stale-pod",
  group: "crashes",
  title: "The StatefulSet does not replace its broken pod",
  meaning:
    "The template has been changed, but a StatefulSet waits for a pod to be ready before it replaces it. A pod that was made from a faulty template never will be.",
  remedy: "Delete the pod. Its volume stays.",
  isPatient: true,
  pod(pod) {
    const { kind, status, spec, facts } = pod.owner.object;
    const revision = revisionOf(pod.object);
    const isStale = kind === "StatefulSet" && revision && status?.updateRevision && revision !== status.updateRevision;
    if (
      !isStale ||
      spec?.updateStrategy?.rollingUpdate?.partition ||
      pod.world.isWithin(PATIENCE, facts?.specChangedAt ?? 0)
    )
      return undefined;
    // In an update that fails, the first new pod is the one to look at.
    if (pod.owner.pods.some((other) => revisionOf(other) === status.updateRevision && !isTrue(other, "Ready")))
      return undefined;
    return {
      summary: `its pod ${pod.object.metadata.name} is of an earlier template, and is not replaced while it is not ready`,
      evidence: [
        statusEvidence(
          pod.owner.object,
          `The current revision is ${status.updateRevision}, and the pod has ${revision}.`,
        ),
        crashOf(pod)?.evidence,
      ],
      steps: [
        {
          text: "Delete the pod, and it is made again from the current template, with the same volume.",
          command: deleteCommand(pod.object),
        },
      ],
    };
  },
};
