import type { Revision } from "@/lib/helm/revisions";
import { groupBy, unique } from "@/lib/kube/collections";
import { Failure, isFailure } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { labelOf } from "@/lib/kube/marks";
import { keyOf, refOf } from "@/lib/kube/refs";
import type { DataObject } from "@/lib/kube/types";
import { listPages } from "./list";
import type { Source } from "./source";

/** Reads the bodies of release records. */

export type RecordVersion = Pick<Revision, "record" | "resourceVersion">;

/** A list makes the API server look at every Secret, which pays only for many. */
export const FEWEST_TO_LIST = 16;

export function versionKeyOf({ record, resourceVersion }: RecordVersion): string {
  return `${keyOf(record)}@${resourceVersion}`;
}

export async function readRecord(source: Source, ref: Revision["record"]): Promise<DataObject> {
  const record = await source.get(ref.kind, ref);
  if (!record) throw new Failure("not-found", `The release record ${ref.name} is gone.`);
  return record;
}

/** Those of the records that one list gives, by `versionKeyOf`. It only saves requests: ask for the rest by name. */
export async function listRecords(
  { client, state }: Source,
  wanted: readonly RecordVersion[],
): Promise<Map<string, DataObject>> {
  const found = new Map<string, DataObject>();
  if (!client || wanted.length < FEWEST_TO_LIST) return found;
  const [first, ...otherNamespaces] = unique(wanted.map(({ record }) => record.namespace));
  const namespace = otherNamespaces.length === 0 ? first : undefined;
  if (state.gapOf("Secret", namespace)) return found;

  // A selector cannot name pairs, so a release is left out if its name would bring along another namespace's.
  const held = new Set(wanted.map(({ record }) => record.kind === "Secret" && state.get("Secret", record)));
  const deployed = state
    .list("Secret")
    .filter((one) => labelOf(one, "status") === "deployed" && (!namespace || one.metadata.namespace === namespace));
  const names = [...groupBy(deployed, (one) => labelOf(one, "name"))].flatMap(([name, records]) =>
    name && records.every((one) => held.has(one)) ? name : [],
  );
  if (names.length < FEWEST_TO_LIST) return found;

  const labels = {
    matchLabels: { owner: "helm", status: "deployed" },
    matchExpressions: [{ key: "name", operator: "In" as const, values: names }],
  };
  const keep = (page: DataObject[]): void => {
    for (const one of page) {
      const { resourceVersion = "" } = one.metadata;
      found.set(versionKeyOf({ record: { ...refOf(one), kind: "Secret" }, resourceVersion }), one);
    }
  };
  await listPages(client, resourceOf("Secret"), { namespace, labels }, keep, { fromCache: true }).catch((error) => {
    if (!isFailure(error)) throw error;
  });
  return found;
}
