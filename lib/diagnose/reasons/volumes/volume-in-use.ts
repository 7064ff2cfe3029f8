import { listAll } from "@/lib/diagnose/look-up";
import { claimNamesOf } from "@/lib/diagnose/placement";
import { replicasChange } from "@/lib/diagnose/reasons/keys";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import { refOf } from "@/lib/kube/refs";
import type { Step } from "@/lib/site/step";
import { exclusiveUseOf } from "./claims";

export const volumeInUse: Reason = {
  name: "volume-in-use",
  group: "volumes",
  title: "Another node or pod has the volume",
  meaning:
    "A ReadWriteOnce volume is attached to one node at a time, and stays so while a pod there uses it or that node is down.",
  remedy: "Stop the other pod, or give each replica a volume of its own.",
  isPatient: true,
  pod(pod) {
    const evidence = exclusiveUseOf(pod);
    if (!evidence) return undefined;
    const claims = claimNamesOf(pod.object);
    const holder = (listAll(pod.world, "Pod") ?? pod.owner.pods).find(
      (other) =>
        other.metadata.name !== pod.object.metadata.name &&
        refOf(other).namespace === pod.namespace &&
        other.status?.phase === "Running" &&
        claimNamesOf(other).some((name) => claims.includes(name)),
    );
    const name = holder?.metadata.name ?? /used by pod\(s\) ([\w.-]+)/.exec(evidence.text)?.[1];
    const node = holder?.spec?.nodeName;
    const step: Step | Change =
      holder && pod.kinshipWith(holder) === "same"
        ? replicasChange(pod.owner, "The replicas share one volume that only one node can have. Run one", 1)
        : name
          ? {
              text: `Stop ${name}, or run both pods on ${node ?? "the same node"}. To share across nodes, the claim must be ReadWriteMany.`,
            }
          : {
              text: "No pod is seen to use it, so its last node has not let it go. Make sure that node is off or has unmounted it, then delete the volume's VolumeAttachment.",
              command: "kubectl get volumeattachments",
            };
    return {
      summary: `its volume is in use ${name ? `by the pod ${name}` : "on another node"}${node ? `, on ${node}` : ""}`,
      evidence: [evidence],
      steps: [step],
    };
  },
};
