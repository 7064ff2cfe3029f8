import { asJson } from "@/lib/kube/json";
import { MARKS, WRANGLER_PREFIX } from "@/lib/kube/marks";
import type { HelmChart, JsonMap, KubeObject, Labels } from "@/lib/kube/types";
import { RERUN_MARK } from "./plan";

const BOOKKEEPING: string[] = [
  MARKS.lastApplied,
  MARKS.claimedBy,
  MARKS.snapshotFacts,
  MARKS.unfinished,
  RERUN_MARK,
  "kapp.k14s.io/original",
];

function ownKeys(map: Labels | undefined): Labels | undefined {
  const entries = Object.entries(map ?? {}).filter(
    ([key]) => !key.startsWith(WRANGLER_PREFIX) && !BOOKKEEPING.includes(key),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The part of an object that people write, unmasked. What is left out here, an edit leaves alone. */
export function editableOf({ apiVersion, kind, metadata, spec }: KubeObject & Pick<HelmChart, "spec">): JsonMap {
  const { name, namespace } = metadata;
  const editable = {
    apiVersion,
    kind,
    metadata: { name, namespace, labels: ownKeys(metadata.labels), annotations: ownKeys(metadata.annotations) },
    // Older CRDs store a field that a file left empty as null, which means the same as no field.
    spec: Object.fromEntries(Object.entries(spec ?? {}).filter(([, field]) => field !== null)),
  };
  return asJson(JSON.parse(JSON.stringify(editable)) as object);
}
