import { driftOf } from "@/lib/helm/drift";
import { identify, parseDocument, splitDocuments } from "@/lib/helm/rendered";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { asJson, formatPath, getIn } from "@/lib/kube/json";
import { isWorkloadKind } from "@/lib/kube/kinds";
import type { ObjectRef } from "@/lib/kube/refs";
import { truncate } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { maskObject } from "@/lib/redact/object";
import { subjectMasker } from "@/lib/redact/subject";
import type { Call } from "@/lib/server/guard";
import { findChart } from "./find";

export interface DriftView {
  /** The deployed revision that the workloads are held against. */
  revision?: number;
  workloads: (ObjectRef & { isMissing: boolean; fields: { field: string; wanted: string; live: string }[] })[];
}

function show(value: Json | undefined): string {
  return value === undefined ? "not set" : truncate(JSON.stringify(value), 300);
}

export async function driftView(call: Call): Promise<DriftView> {
  const { inspector, chart } = await findChart(call);
  const revision = chart.revisions.find(({ status }) => status === "deployed");
  if (!revision) return { workloads: [] };
  const release = await inspector.evidence.releases.read(revision);
  const masker = subjectMasker(await secretHoldersOf(inspector, chart.ref));

  const workloads = splitDocuments(release.manifest ?? "").map(async (document): Promise<DriftView["workloads"]> => {
    const { kind = "", name = "", namespace = chart.release.namespace } = identify(document) ?? {};
    const wanted = isWorkloadKind(kind) ? parseDocument(document) : undefined;
    if (!wanted || !isWorkloadKind(kind)) return [];
    const live = await inspector.source.get(kind, { namespace, name });
    // Compared in the clear, and shown masked.
    const [shownWanted, shownLive] = [maskObject(wanted, masker), live && maskObject(live, masker)];
    const fields = (live ? driftOf({ spec: wanted.spec ?? null }, asJson(live)) : []).map(({ wantedAt, liveAt }) => ({
      field: formatPath(wantedAt),
      wanted: show(getIn(shownWanted, wantedAt)),
      live: show(getIn(shownLive, liveAt)),
    }));
    return [{ kind, namespace, name, isMissing: !live, fields }];
  });
  return { revision: revision.number, workloads: (await Promise.all(workloads)).flat() };
}
