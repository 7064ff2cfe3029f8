import type { KubeClient } from "@/lib/cluster/client";
import { listPages } from "@/lib/cluster/list";
import type { Release } from "@/lib/helm/record";
import { type RenderedObject, renderedObjectsOf } from "@/lib/helm/rendered";
import { type RecordKind, recordKindOf, type Revision, toRevisions } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { decodeWhole } from "@/lib/inspect/releases";
import { ignoring } from "@/lib/kube/failure";
import { type ApiResource, groupOf, knownKindOf, resourceOf } from "@/lib/kube/kinds";
import { releaseOf } from "@/lib/kube/marks";
import { keyOf, type NamespacedName, refOf } from "@/lib/kube/refs";
import type { HelmChart, JsonMap, KubeObject } from "@/lib/kube/types";
import type { Draft } from "./draft";

/** A release as the API server has it now. A write must not rest on the cache, which may lag. */

/** Only their metadata. Undefined if they may not be read. */
export async function listRecords(
  client: KubeClient,
  { namespace, name }: NamespacedName,
  kind: RecordKind,
): Promise<KubeObject[] | undefined> {
  const selection = { namespace, labels: { matchLabels: { owner: "helm", name } }, metadataOnly: true };
  const records: KubeObject[] = [];
  const version = await listPages(client, resourceOf(kind), selection, (page) => records.push(...page)).catch(
    ignoring("forbidden"),
  );
  return version === undefined ? undefined : records;
}

function recordsOf(draft: Draft, release: NamespacedName, kind: RecordKind): Promise<KubeObject[] | undefined> {
  return draft.once(`records of ${keyOf({ ...release, kind })}`, () =>
    listRecords(draft.context.client, release, kind),
  );
}

/** Newest first, as the plan leaves them. Undefined if the records may not be read. */
export async function liveRevisionsOf(draft: Draft, chart: HelmChart): Promise<Revision[] | undefined> {
  const [kind, release] = [recordKindOf(chart), releaseNameOf(chart)];
  const records = await recordsOf(draft, release, kind);
  const planned = records?.flatMap((record) => {
    const write = draft.writes.find(({ ref }) => keyOf(ref) === keyOf({ ...refOf(record), kind }));
    return write ? (write.after ?? []) : record;
  });
  return planned && toRevisions(planned, kind);
}

/** Undefined if it is hidden, gone or damaged. */
export function readRelease(draft: Draft, { record }: Revision): Promise<Release | undefined> {
  return draft.once(`body of ${keyOf(record)}`, () =>
    draft
      .original(record.kind, record)
      .then((stored) => stored && decodeWhole(stored))
      .catch(unreadable),
  );
}

/** The values that Helm goes on using if it is given no values. Undefined if they cannot be read. */
export async function reusedValuesOf(draft: Draft, chart: HelmChart): Promise<JsonMap | undefined> {
  const revisions = (await liveRevisionsOf(draft, chart)) ?? [];
  const reused = revisions.find(({ status }) => status === "deployed") ?? revisions[0];
  const release = reused && (await readRelease(draft, reused));
  return release && (release.config ?? {});
}

/** The objects of a release whose newest revision this is. Each outcome is asked for several times. */
export async function objectsHeldBy(draft: Draft, newest: Revision | undefined): Promise<RenderedObject[]> {
  if (!newest || newest.status === "uninstalled") return [];
  return draft.once(`objects of ${keyOf(newest.record)}`, async () =>
    renderedObjectsOf((await readRelease(draft, newest))?.manifest ?? ""),
  );
}

/** Undefined if the cluster does not serve the kind. */
export async function resourceFor(
  draft: Draft,
  object: Pick<RenderedObject, "apiVersion" | "kind">,
): Promise<ApiResource | undefined> {
  const known = knownKindOf(object);
  if (known) return resourceOf(known);
  const served = (await draft.resources()).filter(
    ({ kind, apiVersion }) => kind === object.kind && groupOf(apiVersion) === groupOf(object.apiVersion),
  );
  return served.find(({ apiVersion }) => apiVersion === object.apiVersion) ?? served[0];
}

/** The release that an object is marked for, if its newest manifest lists the object. */
export async function releaseListing(draft: Draft, object: KubeObject): Promise<NamespacedName | undefined> {
  const release = releaseOf(object);
  if (!release) return undefined;
  const { kind, namespace, name } = refOf(object);
  for (const recordKind of ["Secret", "ConfigMap"] as const) {
    const [newest] = toRevisions((await recordsOf(draft, release, recordKind)) ?? [], recordKind);
    const isListed = (await objectsHeldBy(draft, newest)).some(
      (one) =>
        one.kind === kind && one.name === name && (!namespace || (one.namespace ?? release.namespace) === namespace),
    );
    if (isListed) return release;
  }
  return undefined;
}
