import type { Evidence } from "@/lib/diagnose/finding";
import { claimNamesOf } from "@/lib/diagnose/placement";
import { named } from "@/lib/diagnose/reasons/keys";
import { deleteCommand } from "@/lib/diagnose/reasons/on-node";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { exclusiveUseOf } from "@/lib/diagnose/reasons/volumes/claims";
import { type Obstacle, podRequestOf } from "@/lib/kube/fit";
import { isMap } from "@/lib/kube/json";
import type { Pod } from "@/lib/kube/types";

interface Held {
  holder: Pod;
  what: string;
  evidence: Evidence[];
}

function heldPlace(pod: TroubledPod): Held | undefined {
  const fit = pod.fit();
  const isOld = (other: Pod): boolean => pod.kinshipWith(other) === "old";
  const yields = ({ holders = [], shortage }: Obstacle): boolean => {
    if (!shortage) return holders.length > 0 && holders.every(isOld);
    const freed = holders.filter(isOld).reduce((sum, other) => sum + podRequestOf(other, shortage.resource), 0);
    return shortage.free + freed >= shortage.wanted;
  };
  const [first] = fit?.nodes.find(({ obstacles }) => obstacles.length > 0 && obstacles.every(yields))?.obstacles ?? [];
  const holder = first?.holders?.find(isOld);
  if (!fit || !first || !holder) return undefined;
  const what = first.port
    ? `port ${first.port}`
    : first.shortage
      ? `room (${first.shortage.resource})`
      : "a node of its own";
  return { holder, what, evidence: fit.evidence };
}

function heldVolume(pod: TroubledPod): Held | undefined {
  const evidence = exclusiveUseOf(pod);
  const claims = claimNamesOf(pod.object);
  const holder = pod.owner.pods.find(
    (other) =>
      pod.kinshipWith(other) === "old" &&
      other.status?.phase === "Running" &&
      !other.metadata.deletionTimestamp &&
      claimNamesOf(other).some((name) => claims.includes(name)),
  );
  return evidence && holder && { holder, what: "the volume", evidence: [evidence] };
}

export const oldPodInTheWay: Reason = {
  name: "old-pod-in-the-way",
  group: "scheduling",
  title: "The new pod waits for what the old pod holds",
  meaning:
    "A rolling update starts the new pod before it stops the old one. If both need the same host port, node, room or volume, each waits for the other.",
  remedy: "Delete the old pod once, and let later rollouts stop the old pod first.",
  isPatient: true,
  pod(pod) {
    const held = heldPlace(pod) ?? heldVolume(pod);
    if (!held) return undefined;
    const { holder, what, evidence } = held;
    const strategy = named("strategy", "updateStrategy", "deploymentStrategy");
    return {
      summary: `its new pod waits for ${what}, which its own old pod ${holder.metadata.name} holds`,
      evidence,
      steps: [
        {
          text: "Delete the old pod, and the new one takes its place. It is out of service for that moment.",
          command: deleteCommand(holder),
        },
        {
          // Under server-side apply, a change to Recreate is refused, as the defaulted rollingUpdate stays.
          text: "So that later rollouts stop the old pod first, allow no surge (maxSurge 0, maxUnavailable 1)",
          field: pod.owner.object.kind === "Deployment" ? "strategy.rollingUpdate" : "updateStrategy.rollingUpdate",
          keys: [{ key: named("rollingUpdate") }, { key: strategy, fits: isMap, below: ["rollingUpdate"] }],
          to: () => ({ maxSurge: 0, maxUnavailable: 1 }),
        },
      ],
    };
  },
};
