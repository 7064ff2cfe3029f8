import { driftOf, type WantedObject, wantedObjectsOf } from "@/lib/helm/drift";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { isFailure } from "@/lib/kube/failure";
import { asJson, formatPath, getIn } from "@/lib/kube/json";
import { isWorkloadKind } from "@/lib/kube/kinds";
import type { ObjectRef } from "@/lib/kube/refs";
import { truncate } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { maskObject } from "@/lib/redact/object";
import { subjectMasker } from "@/lib/redact/subject";
import type { Call } from "@/lib/server/guard";
import pLimit from "p-limit";
import { findChart } from "./find";

type ObjectDrift = ObjectRef & { isMissing: boolean; fields: { field: string; wanted: string; live: string }[] };

export interface DriftView {
  /** The deployed revision that the objects are held against. */
  revision?: number;
  workloads: ObjectDrift[];
  others: ObjectDrift[];
  /** Objects that could not be read, and so may differ. */
  unread: ObjectRef[];
}

const READS_AT_ONCE = 8;

function show(value: Json | undefined): string {
  return value === undefined ? "not set" : truncate(JSON.stringify(value), 300);
}

export async function driftView(call: Call): Promise<DriftView> {
  const { inspector, chart } = await findChart(call);
  const revision = chart.revisions.find(({ status }) => status === "deployed");
  if (!revision) return { workloads: [], others: [], unread: [] };
  const release = await inspector.evidence.releases.read(revision);
  const masker = subjectMasker(await secretHoldersOf(inspector, chart.ref));

  const unread: ObjectRef[] = [];
  const compare = async ({ object, wanted }: WantedObject): Promise<ObjectDrift[]> => {
    const ref = { kind: object.kind, namespace: object.namespace ?? chart.release.namespace, name: object.name };
    const live = await inspector.source.getObject({ ...ref, apiVersion: object.apiVersion }).catch((error: unknown) => {
      if (!isFailure(error, "forbidden", "unavailable", "not-found")) throw error;
      return null;
    });
    if (live === null) return (unread.push(ref), []);
    const drift = live ? driftOf(wanted, asJson(live)) : [];
    // Compared in the clear, and shown masked.
    const [shownWanted, shownLive] =
      drift.length > 0 && live ? [maskObject(wanted, masker), maskObject(live, masker)] : [];
    const fields = drift.map(({ wantedAt, liveAt }) => {
      const [ours, theirs] = [show(getIn(shownWanted, wantedAt)), show(getIn(shownLive, liveAt))];
      return { field: formatPath(wantedAt), wanted: ours, live: ours === theirs ? `${theirs} (differs)` : theirs };
    });
    return [{ ...ref, isMissing: !live, fields }];
  };
  const objects = (await pLimit(READS_AT_ONCE).map(await wantedObjectsOf(release.manifest ?? ""), compare)).flat();
  return {
    revision: revision.number,
    workloads: objects.filter(({ kind }) => isWorkloadKind(kind)),
    others: objects.filter(({ kind }) => !isWorkloadKind(kind)),
    unread,
  };
}
