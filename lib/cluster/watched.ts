import { crdNameOf, type Kind, API_SUBJECT_KINDS, WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import { matchesSelector } from "@/lib/kube/selector";
import type { KubeObject } from "@/lib/kube/types";
import type { Selection } from "./list";

export interface Watched extends Selection {
  kind: Kind;
  /** Few verdicts need it. If it cannot be read, only those say so. */
  isOptional?: boolean;
}

export const RELEASE_RECORDS: Selection = { labels: { matchLabels: { owner: "helm" } } };
const MADE_FOR_A_CHART: Selection = { labels: { matchExpressions: [{ key: MARKS.chart, operator: "Exists" }] } };

/** All that the cache holds, one watch each. Other pods and Secrets are read only where a verdict needs them. */
export const WATCHED: Watched[] = [
  { kind: "Secret", ...RELEASE_RECORDS, metadataOnly: true },
  { kind: "Job", ...MADE_FOR_A_CHART },
  { kind: "Pod", ...MADE_FOR_A_CHART },
  ...[...API_SUBJECT_KINDS, ...WORKLOAD_KINDS, "Event" as const, "Node" as const].map((kind) => ({ kind })),
  { kind: "ConfigMap", ...RELEASE_RECORDS, metadataOnly: true },
  { kind: "CustomResourceDefinition", name: crdNameOf("HelmChart"), isOptional: true },
  { kind: "Service", isOptional: true },
  { kind: "APIService", isOptional: true },
];

export function isSelected({ metadata }: KubeObject, { namespace, name, labels }: Selection): boolean {
  return (
    (!namespace || metadata.namespace === namespace) &&
    (!name || metadata.name === name) &&
    matchesSelector(metadata.labels, labels)
  );
}
