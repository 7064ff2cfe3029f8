import { apiPath, type KubeClient } from "@/lib/cluster/client";
import { type RecordKind, recordKindOf, toRevisions } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { isPresent } from "@/lib/kube/collections";
import { ignoring } from "@/lib/kube/failure";
import { describeRef, type NamespacedName, type ObjectRef, pathOf, refOf } from "@/lib/kube/refs";
import { listOf, sh } from "@/lib/kube/text";
import type { KubeObject } from "@/lib/kube/types";
import pLimit from "p-limit";
import type { Draft } from "./draft";
import { forecastOf } from "./forecast";
import { listRecords, resourceFor } from "./live-release";
import { adoptedBy, doomedBy, READS_AT_ONCE } from "./stakes";

/** What a write has really cost, from the UIDs that were there before it. */

export interface Inventory {
  chart: NamespacedName;
  release: NamespacedName;
  recordKind: RecordKind;
  /** The newest record. */
  record?: { number: number; uid?: string };
  /** An earlier uninstall had stopped half way, and this write is not to finish it. */
  wasUninstalling: boolean;
  /** The vital objects and the adopted ones. */
  objects: { ref: ObjectRef; path: string; uid?: string }[];
}

export interface Loss {
  chart: NamespacedName;
  text: string;
  /** The uninstall has begun and not ended. */
  isUnfinished: boolean;
  command?: string;
}

/** Call it before the write. */
export async function inventoryOf(draft: Draft, name: NamespacedName): Promise<Inventory | undefined> {
  const forecast = await forecastOf(draft, name);
  const { chart, job, revisions: [newest] = [] } = forecast;
  if (!chart || !job) return undefined;
  const vital = (await doomedBy(draft, forecast)).filter(({ isVital }) => isVital);
  const watched = [...vital, ...(await adoptedBy(draft, forecast)).filter(({ isVital }) => !isVital)];
  const objects = await pLimit(READS_AT_ONCE).map(watched, async (object) => {
    const resource = await resourceFor(draft, object);
    const live = resource && (await draft.original(resource, object).catch(unreadable));
    if (!resource || !live || live.metadata.deletionTimestamp) return undefined;
    return { ref: refOf(live), path: apiPath(resource, object.namespace, object.name), uid: live.metadata.uid };
  });
  const isInstalled = newest && newest.status !== "uninstalled";
  const stored = isInstalled ? await draft.original(newest.record.kind, newest.record).catch(unreadable) : undefined;
  return {
    chart: forecast.name,
    release: releaseNameOf(chart),
    recordKind: recordKindOf(chart),
    record: newest && stored && { number: newest.number, uid: stored.metadata.uid },
    wasUninstalling: job === "install" && newest?.status === "uninstalling",
    objects: objects.filter(isPresent),
  };
}

export async function lossOf(client: KubeClient, inventory: Inventory): Promise<Loss | undefined> {
  const { chart, release, recordKind, record, objects } = inventory;
  const records = await listRecords(client, release, recordKind);
  const revisions = toRevisions(records ?? [], recordKind);
  const gone = await pLimit(READS_AT_ONCE).map(objects, async ({ ref, path, uid }) => {
    const live = await client.json<KubeObject>({ path }).catch(ignoring("not-found"));
    return (!live || live.metadata.uid !== uid || live.metadata.deletionTimestamp) && describeRef(ref);
  });
  const deleted = gone.some(isPresent) ? ` Deleted, with any data: ${listOf(gone.filter(isPresent), 12)}.` : "";
  if (revisions[0]?.status === "uninstalling" && !inventory.wasUninstalling) {
    return {
      chart,
      text: `The uninstall of the release ${pathOf(release)} has begun and not finished. What it has not deleted is still running.${deleted}`,
      isUnfinished: true,
      command: sh`helm uninstall ${release.name} --namespace ${release.namespace} --no-hooks`,
    };
  }
  // Helm also drops old records as new ones come, but then all that remain are newer.
  const wasUninstalled =
    record &&
    records?.every(({ metadata }) => metadata.uid !== record.uid) &&
    (revisions.at(-1)?.number ?? 0) <= record.number;
  if (!wasUninstalled && !deleted) return undefined;
  const what = wasUninstalled
    ? `was uninstalled${revisions.length > 0 ? ", and its history starts over" : ""}`
    : "has lost objects";
  return { chart, text: `The release ${pathOf(release)} ${what}.${deleted}`, isUnfinished: false };
}

export async function lossesOf(client: KubeClient, inventories: readonly Inventory[]): Promise<Loss[]> {
  const losses = await pLimit(1).map(inventories, (inventory) => lossOf(client, inventory));
  return losses.filter(isPresent);
}
