import { pressureOf } from "@/lib/diagnose/reasons/on-node";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { refusalOf } from "./nearest";

export const nodePressure: Reason = {
  name: "node-pressure",
  group: "scheduling",
  title: "The node is short of disk or memory",
  meaning:
    "The kubelet taints a node that runs short of disk space, memory or process ids, evicts pods from it, and takes no new ones.",
  remedy: "Make room on the node. The taint then goes by itself.",
  isPatient: true,
  pod(pod) {
    const refusal = refusalOf(pod, "pressure");
    if (!refusal) return undefined;
    const pressure = pressureOf(pod.subject, refusal.node, refusal.obstacles[0].taint?.key ?? "");
    return {
      ...pressure,
      evidence: [...pressure.evidence, ...refusal.evidence],
      steps: [...pressure.steps, refusal.rest],
    };
  },
};
