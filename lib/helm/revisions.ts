import { labelOf, MARKS } from "@/lib/kube/marks";
import type { ObjectRef } from "@/lib/kube/refs";
import { type ClusterView, INDEX } from "@/lib/kube/state";
import { createdAt, SECOND } from "@/lib/kube/time";
import type { HelmChart, KubeObject } from "@/lib/kube/types";
import { releaseNameOf } from "./source";

export type RecordKind = "Secret" | "ConfigMap";

/** History shows no more, and a snapshot keeps no more. Helm keeps ten by default, but can keep thousands. */
export const MAX_REVISIONS = 30;

/** What a release record's labels say, with no need for its body. */
export interface Revision {
  number: number;
  status: string;
  /** Of the settings that it was made from, where the job image records that. */
  configHash?: string;
  record: ObjectRef & { kind: RecordKind };
  resourceVersion: string;
  createdAt: number;
  changedAt: number;
}

export function recordKindOf(chart: HelmChart): RecordKind {
  return chart.spec?.driver === "configmap" ? "ConfigMap" : "Secret";
}

/** Newest first. */
export function toRevisions(records: readonly KubeObject[], kind: RecordKind): Revision[] {
  return records
    .map((record) => ({
      number: Number(labelOf(record, "version")) || 0,
      status: labelOf(record, "status") ?? "unknown",
      configHash: labelOf(record, MARKS.configHash),
      record: { kind, namespace: record.metadata.namespace ?? "", name: record.metadata.name },
      resourceVersion: record.metadata.resourceVersion ?? "",
      createdAt: createdAt(record),
      changedAt: Math.max(createdAt(record), (Number(labelOf(record, "modifiedAt")) || 0) * SECOND),
    }))
    .sort((a, b) => b.number - a.number);
}

export function revisionsOf(view: ClusterView, chart: HelmChart): Revision[] {
  const kind = recordKindOf(chart);
  return toRevisions(view.find(kind, INDEX.release(releaseNameOf(chart))), kind);
}
