import { listPages } from "@/lib/cluster/list";
import { type HeldField, rivalsOf, shownConflictsOf } from "@/lib/helm/conflicts";
import { contentsOf } from "@/lib/helm/contents";
import { identify, parseDocument, splitDocuments } from "@/lib/helm/rendered";
import { releaseNameOf } from "@/lib/helm/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { uniqueBy } from "@/lib/kube/collections";
import { MARKS, releaseOf } from "@/lib/kube/marks";
import { keyOf, type ObjectRef, pathOf, refOf } from "@/lib/kube/refs";
import type { KubeObject } from "@/lib/kube/types";
import pLimit from "p-limit";
import type { Draft } from "./draft";
import type { Forecast } from "./forecast";
import { objectsHeldBy, resourceFor } from "./live-release";

/** What a run puts at stake: the objects that an uninstall deletes, and the fields that others hold. */

export interface Doomed extends ObjectRef {
  apiVersion: string;
  /** Data goes with it. */
  isVital: boolean;
}

/** In the order in which they are listed. */
const VITAL_KINDS = [
  "PersistentVolumeClaim",
  "PersistentVolume",
  "CustomResourceDefinition",
  "Namespace",
  "StatefulSet",
];
const CLAIMS = { apiVersion: "v1", kind: "PersistentVolumeClaim", plural: "persistentvolumeclaims", namespaced: true };
export const READS_AT_ONCE = 8;

export function isVitalKind(kind: string): boolean {
  return VITAL_KINDS.includes(kind);
}

export function vitalFirst<Item extends { kind: string }>(items: Item[]): Item[] {
  const rank = ({ kind }: Item): number => (isVitalKind(kind) ? VITAL_KINDS.indexOf(kind) : VITAL_KINDS.length);
  return items.toSorted((a, b) => rank(a) - rank(b));
}

function toDoomed({ apiVersion, kind, namespace, name }: Omit<Doomed, "isVital">): Doomed {
  return { apiVersion, kind, namespace, name, isVital: isVitalKind(kind) };
}

/** What the release is about to take over: all that the plan adopts, and for a first install the claims marked earlier. */
export async function adoptedBy(draft: Draft, { chart, run, job }: Forecast): Promise<Doomed[]> {
  if (!chart) return [];
  const release = releaseNameOf(chart);
  const isMarked = (object: KubeObject | undefined): object is KubeObject => {
    const owner = object && releaseOf(object);
    return owner !== undefined && pathOf(owner) === pathOf(release);
  };
  const claims: KubeObject[] = [];
  if (job === "install" && run.action === "install") {
    const selection = { namespace: release.namespace, labels: { matchLabels: { [MARKS.managedBy]: "Helm" } } };
    await listPages(draft.context.client, CLAIMS, selection, (page) => claims.push(...page)).catch(unreadable);
  }
  const marked = await Promise.all(claims.map((claim) => draft.read(CLAIMS, refOf(claim))));
  const isKept = (object: KubeObject): boolean => object.metadata.annotations?.["helm.sh/resource-policy"] === "keep";
  const objects = [
    ...draft.writes.flatMap(({ before, after }) => (isMarked(after) && !isMarked(before) ? after : [])),
    // Helm has left these behind before, as its chart tells it to.
    ...marked.filter(isMarked).filter((claim) => !isKept(claim)),
  ];
  const doomed = objects.map((object) => toDoomed({ apiVersion: object.apiVersion, ...refOf(object) }));
  return vitalFirst(uniqueBy(doomed, keyOf));
}

/** What an uninstall of the release as it stands would delete, with what it is about to take over. */
export async function doomedBy(draft: Draft, forecast: Forecast): Promise<Doomed[]> {
  const { chart, revisions, job } = forecast;
  const home = chart ? releaseNameOf(chart).namespace : "";
  const held = (await objectsHeldBy(draft, revisions?.[0]))
    .filter(({ isKept }) => !isKept)
    .map(({ namespace = home, ...object }) => toDoomed({ ...object, namespace }));
  const adopted = job === "delete" ? [] : await adoptedBy(draft, forecast);
  return vitalFirst(
    uniqueBy([...held, ...adopted], ({ kind, namespace, name }) => `${kind} ${namespace || home} ${name}`),
  );
}

/** Whether the release provides something that the cluster depends on, such as its network or DNS. */
export async function hasRole(draft: Draft, { name: { name }, release, revisions }: Forecast): Promise<boolean> {
  if (!release || !revisions?.[0]) return false;
  return draft.once(
    `roles of ${keyOf(revisions[0].record)}`,
    async () => contentsOf({ name, version: "", templates: release.manifest ?? "", plainCrds: "" }).roles.length > 0,
  );
}

/**
 * The fields of the release's objects that others have set to something else than its manifest says.
 * `unread` names the objects that could not be looked at.
 */
export function heldFieldsOf(draft: Draft, forecast: Forecast): Promise<{ held: HeldField[]; unread: ObjectRef[] }> {
  const { chart, release, name } = forecast;
  const home = chart ? releaseNameOf(chart).namespace : "";
  const manifest = draft.restoredManifest ?? release?.manifest ?? "";
  return draft.once(`held fields of ${pathOf(name)}`, async () => {
    const unread: ObjectRef[] = [];
    const held = await pLimit(READS_AT_ONCE).map(splitDocuments(manifest), async (document): Promise<HeldField[]> => {
      const rendered = identify(document);
      const resource = rendered && (await resourceFor(draft, rendered));
      if (!rendered || !resource) return [];
      const { kind, name, namespace = home } = rendered;
      const object = { kind, name, namespace: resource.namespaced ? namespace : "" };
      const live = await draft.original(resource, object).catch((error: unknown) => {
        unread.push(object);
        return unreadable(error);
      });
      const wanted = live && rivalsOf(live).length > 0 ? parseDocument(document) : undefined;
      return (live && wanted ? shownConflictsOf(wanted, live) : []).map((conflict) => ({ object, ...conflict }));
    });
    return { held: held.flat(), unread };
  });
}
