import { lookUp } from "@/lib/diagnose/look-up";
import { claimsOf, type NodeFit } from "@/lib/diagnose/placement";
import { deleteCommand } from "@/lib/diagnose/reasons/on-node";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { firstOf } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";

export const volumeOnOtherNode: Reason = {
  name: "volume-on-other-node",
  group: "volumes",
  title: "The pod's volume is on a node that is gone",
  meaning:
    "A local volume ties its pod to one node by name. If that node was renamed, replaced or removed, no node can take the pod.",
  remedy: "Bring the node back under its name, or move the data to a new volume.",
  isPatient: true,
  pod(pod) {
    const fit = pod.fit();
    const claims = fit ? claimsOf(pod.world, pod.object) : [];
    const isPinned = (node: NodeFit): boolean => node.obstacles.some(({ predicate }) => predicate === "volume");
    const isTold = /volume node affinity conflict|PersistentVolume's node affinity/.test(fit?.message ?? "");
    if (!fit || !(fit.nodes[0] && (isPinned(fit.nodes[0]) || (isTold && fit.nodes[0].obstacles.length === 0))))
      return undefined;
    const found = firstOf(claims, (claim) => {
      const volume = lookUp(pod.world, "PersistentVolume", {
        namespace: "",
        name: claim.spec?.volumeName || claim.metadata.name,
      });
      const places = volume?.spec?.nodeAffinity?.required?.nodeSelectorTerms?.flatMap((term) => [
        ...(term.matchExpressions ?? []),
        ...(term.matchFields ?? []),
      ]);
      return places?.length ? { claim, place: listOf(places.flatMap(({ values = [] }) => values)) } : undefined;
    });
    const place = found?.place ?? "another node";
    return {
      summary: `its volume is tied to ${place}, and no such node can take the pod`,
      evidence: fit.evidence,
      steps: [
        {
          text: `If the machine is still there, join it again under its old name (node-name in its config.yaml), and the pod finds its data.`,
        },
        {
          text: `Otherwise copy the data off ${place} first, then delete the claim and the pod. The new volume starts empty.${pod.owner.object.kind === "StatefulSet" ? "" : " Then create the claim again, or run the chart again if it holds it."}`,
          command: found && `${deleteCommand(found.claim)} --wait=false && ${deleteCommand(pod.object)}`,
        },
      ],
    };
  },
};
