import type { Reason } from "@/lib/diagnose/reasons/reason";
import { sh } from "@/lib/kube/text";
import { refusalOf } from "./nearest";

export const nodeCordoned: Reason = {
  name: "node-cordoned",
  group: "scheduling",
  title: "The node that would take the pod is cordoned",
  meaning: "A drain or an upgrade cordons a node, and one that is cut off leaves it so.",
  remedy: "Uncordon the node.",
  isPatient: true,
  pod(pod) {
    const refusal = refusalOf(pod, "cordon");
    if (!refusal) return undefined;
    const { name, which, rest, evidence } = refusal;
    return {
      summary: `${which} is cordoned`,
      fault: `The node ${name} is cordoned`,
      evidence,
      steps: [{ text: `Uncordon ${name}, if its maintenance is over.`, command: sh`kubectl uncordon ${name}` }, rest],
    };
  },
};
