import { named } from "@/lib/diagnose/reasons/keys";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { lacksOwnNode } from "@/lib/diagnose/subjects/workloads";
import { sh } from "@/lib/kube/text";
import { reasonsOf, refusalOf } from "./nearest";

export const podAffinityUnmet: Reason = {
  name: "pod-affinity-unmet",
  group: "scheduling",
  title: "The pod's rules about other pods cannot be met",
  meaning:
    "It must run beside a pod that is nowhere, apart from one that is everywhere, or spread by a label that the nodes lack.",
  remedy: "Relax the rule, or give it what it asks for.",
  isPatient: true,
  pod(pod) {
    const refusal = refusalOf(pod, "affinity", "anti-affinity", "spread");
    if (!refusal || lacksOwnNode(pod.object, pod.fit(), pod.owner.pods)) return undefined;
    const { name, which, obstacles, rest, evidence } = refusal;
    const { predicate, label } = obstacles[0];
    const field = predicate === "spread" ? "topologySpreadConstraints" : "affinity";
    return {
      summary: `${which} ${reasonsOf(refusal)}`,
      evidence,
      steps: [
        label !== undefined && {
          text: `Give each node the label ${label}.`,
          command: sh`kubectl label node ${name} ${`${label}=default`}`,
        },
        {
          text:
            predicate === "spread"
              ? "Make the rule a wish, with whenUnsatisfiable: ScheduleAnyway"
              : "Make the rule preferred in place of required",
          field,
          keys: [{ key: named(field) }],
        },
        rest,
      ],
    };
  },
};
