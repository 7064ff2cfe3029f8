import { labelOf } from "./marks";
import { CONTROL_PLANE_LABEL } from "./nodes";
import { formatSelector, matchesSelector } from "./selector";
import type { KubeNode, NodeSelector, PodSpec, Requirement, Taint, Toleration } from "./types";

export const TAINTS = {
  notReady: "node.kubernetes.io/not-ready",
  networkUnavailable: "node.kubernetes.io/network-unavailable",
  cloudUninitialized: "node.cloudprovider.kubernetes.io/uninitialized",
  unreachable: "node.kubernetes.io/unreachable",
  cordoned: "node.kubernetes.io/unschedulable",
} as const;

/** A DaemonSet ties each pod to its node by this field. */
export const NODE_NAME_FIELD = "metadata.name";

export type Placement = Pick<PodSpec, "nodeSelector" | "tolerations" | "affinity">;

/** One thing that keeps a pod off a node. */
export interface Exclusion {
  taint?: Taint;
  /** The key of the label that the node lacks, or has another value for. */
  label?: string;
  reason: string;
}

/** Where the current helm-controller lets an install pod run. */
export function installPodPlacement(bootstrap: boolean): Placement {
  if (!bootstrap) return { nodeSelector: { "kubernetes.io/os": "linux" } };
  return {
    nodeSelector: { "kubernetes.io/os": "linux", [CONTROL_PLANE_LABEL]: "true" },
    tolerations: [
      { key: TAINTS.notReady, effect: "NoSchedule" },
      { key: TAINTS.networkUnavailable, effect: "NoSchedule" },
      { key: TAINTS.cloudUninitialized, value: "true", effect: "NoSchedule" },
      { key: CONTROL_PLANE_LABEL, operator: "Exists", effect: "NoSchedule" },
      { key: "node-role.kubernetes.io/etcd", operator: "Exists", effect: "NoExecute" },
      { key: "CriticalAddonsOnly", operator: "Exists" },
      // Admission adds this one to every pod.
      { key: TAINTS.notReady, operator: "Exists", effect: "NoExecute" },
    ],
  };
}

function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  return toleration.operator === "Exists" || (toleration.value ?? "") === (taint.value ?? "");
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ""}:${effect}`;
}

function meets(node: KubeNode, requirement: Requirement, labels = node.metadata.labels): boolean {
  const { key, operator, values = [] } = requirement;
  const difference = Number(labels?.[key]) - Number(values[0]);
  if (operator === "Gt" || operator === "Lt") return operator === "Gt" ? difference > 0 : difference < 0;
  return matchesSelector(labels, { matchExpressions: [requirement] });
}

/** A node must meet one term in full. Of those that it does not, this tells of the nearest. */
export function unmetTermOf(selector: NodeSelector | undefined, node: KubeNode): Exclusion[] {
  const terms = (selector?.nodeSelectorTerms ?? []).map(({ matchExpressions = [], matchFields = [] }) => [
    ...matchFields.filter((field) => !meets(node, field, { [NODE_NAME_FIELD]: node.metadata.name })),
    ...matchExpressions.filter((expression) => !meets(node, expression)),
  ]);
  return (terms.sort((a, b) => a.length - b.length)[0] ?? []).map((unmet) => {
    const value = labelOf(node, unmet.key);
    const has = value === undefined ? "" : `, as it has "${value}"`;
    return { label: unmet.key, reason: `fails the rule ${formatSelector({ matchExpressions: [unmet] })}${has}` };
  });
}

/** The selectors, required affinity, taints and cordon that keep a pod off a node. The scheduler's own message no longer names them. */
export function exclusionsOf(pod: Placement, node: KubeNode): Exclusion[] {
  const selectors = Object.entries(pod.nodeSelector ?? {}).flatMap(([key, wanted]): Exclusion[] => {
    const value = labelOf(node, key);
    if (value === wanted) return [];
    return [
      {
        label: key,
        reason: value === undefined ? `lacks the label ${key}=${wanted}` : `has ${key}="${value}", not "${wanted}"`,
      },
    ];
  });
  const taints = (node.spec?.taints ?? []).filter((taint) => taint.key !== TAINTS.cordoned);
  if (node.spec?.unschedulable) taints.push({ key: TAINTS.cordoned, effect: "NoSchedule" });
  const untolerated = taints
    .filter((taint) => taint.effect !== "PreferNoSchedule" && !pod.tolerations?.some((one) => tolerates(one, taint)))
    .map((taint) => ({
      taint,
      reason: taint.key === TAINTS.cordoned ? "is cordoned" : `has the taint ${formatTaint(taint)}`,
    }));
  const affinity = unmetTermOf(pod.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node);
  return [...selectors, ...affinity, ...untolerated];
}
