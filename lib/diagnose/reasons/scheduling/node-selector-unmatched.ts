import { named } from "@/lib/diagnose/reasons/keys";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import { isMap } from "@/lib/kube/json";
import { labelOf } from "@/lib/kube/marks";
import { isTypo } from "@/lib/kube/nearest";
import { sh } from "@/lib/kube/text";
import type { KubeNode } from "@/lib/kube/types";
import { reasonsOf, refusalOf } from "./nearest";

/** The node's label that this one is a slip for, or has been renamed to. */
function nearestLabel(label: string, node: KubeNode): string | undefined {
  const renamed = label.replace(/\/master$/, "/control-plane").replace(/^beta\./, "");
  return Object.keys(node.metadata.labels ?? {}).find((key) => key === renamed || isTypo(label, key));
}

export const nodeSelectorUnmatched: Reason = {
  name: "node-selector-unmatched",
  group: "scheduling",
  title: "No node has the labels that the pod asks for",
  meaning: "The pod's nodeSelector or required node affinity matches no node.",
  remedy: "Correct the selector, or label a node.",
  isPatient: true,
  pod(pod) {
    const refusal = refusalOf(pod, "label");
    if (!refusal) return undefined;
    const { node, name, which, obstacles, rest, evidence } = refusal;
    const { label = "" } = obstacles[0];
    const wanted = pod.object.spec?.nodeSelector?.[label];
    const actual = labelOf(node, label);
    const meant = actual === undefined ? nearestLabel(label, node) : undefined;
    const isSelector = wanted !== undefined;
    const change: Change = {
      text:
        actual !== undefined
          ? `Ask for ${label} with the value that ${name} has, "${actual}"`
          : meant
            ? `Ask for ${meant}, which ${name} has, in place of ${label}`
            : `Take the rule on ${label} away, if the pod may run anywhere`,
      field: isSelector ? "nodeSelector" : "affinity.nodeAffinity",
      keys: [
        {
          key: named(isSelector ? "nodeSelector" : "affinity"),
          holds: (value) => JSON.stringify(value).includes(label),
        },
      ],
      to(current, _, byDefault) {
        if (!isSelector || !isMap(current)) return undefined;
        const { [label]: __, ...others } = current;
        // Helm drops a null only where it cancels a default. Any other would ask for an empty label.
        const kept = actual ?? (isMap(byDefault) && label in byDefault ? null : undefined);
        const selector = {
          ...others,
          ...(kept !== undefined && { [label]: kept }),
          ...(meant && { [meant]: labelOf(node, meant) ?? "" }),
        };
        // An empty map would merge with a lower layer's, and null replaces it.
        return Object.keys(selector).length > 0 ? selector : null;
      },
    };
    // The kubelet sets these to the truth about the machine.
    const canLabel =
      isSelector &&
      !/kubernetes\.io\/(os|arch|hostname)$/.test(label) &&
      !meant &&
      (actual === undefined || pod.owner.role === "install");
    return {
      summary: `no node matches its ${isSelector ? "nodeSelector" : "node affinity"}: ${which} ${reasonsOf(refusal)}`,
      evidence,
      steps: [
        canLabel && {
          text: `If ${name} is a node that it is meant for, label it.`,
          command: sh`kubectl label node ${name} ${`${label}=${wanted}`} --overwrite`,
        },
        change,
        rest,
      ],
    };
  },
};
