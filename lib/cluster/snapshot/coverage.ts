import { unique } from "@/lib/kube/collections";
import { isApiSubjectKind, type Kind, pluralOf, API_SUBJECT_KINDS, WEBHOOK_KINDS } from "@/lib/kube/kinds";
import type { Coverage } from "@/lib/kube/state";
import type { KubeObject } from "@/lib/kube/types";
import type { SnapshotInfo } from "./layout";

/** Tells where an object that a snapshot lacks is known not to exist. */

export function gapFor(kind: string): string {
  return `The snapshot does not hold these ${pluralOf(kind)}. One from \`refloat snapshot\`, taken with the right to read them, does.`;
}

const NO_SECRETS =
  "No bundle holds Secrets, and so Helm's release records are unchecked. A snapshot from `refloat snapshot` has them.";

/** Before `wholeKinds`, Refloat kept only these whole. Of Services it kept the names of a few, yet listed the kind. */
const WHOLE_AT_FIRST: string[] = [...API_SUBJECT_KINDS, ...WEBHOOK_KINDS, "Node", "Namespace"];

export function withWholeKinds(info: SnapshotInfo): SnapshotInfo {
  if (info.wholeKinds || !info.formatVersion) return info;
  const { Service: _, ...namespacesByKind } = info.namespacesByKind ?? {};
  const kinds = info.kinds?.filter((kind) => kind !== "Service");
  return { ...info, kinds, namespacesByKind, wholeKinds: WHOLE_AT_FIRST };
}

export function statedCoverageOf({ kinds, namespacesByKind, isBundle }: SnapshotInfo, kind: Kind): Coverage {
  if (isBundle && kind === "Secret") return { gap: NO_SECRETS };
  return !kinds || kinds.includes(kind) ? {} : { namespaces: namespacesByKind?.[kind], gap: gapFor(kind) };
}

/** A bare dump does not say how it was taken, and each kind may come from a run of its own, with -A or with -n. */
export function inferredCoverageOf(kind: Kind, held: readonly KubeObject[], dump: readonly KubeObject[]): Coverage {
  if (held.length === 0) return { gap: gapFor(kind) };
  // Most clusters keep all their subjects in kube-system, so that alone is no sign of -n.
  const witnesses = isApiSubjectKind(kind) ? dump : held;
  const namespaces = unique(witnesses.flatMap(({ metadata }) => metadata.namespace ?? []));
  return namespaces.length === 1 ? { namespaces: [...namespaces, ""], gap: gapFor(kind) } : {};
}
