import type { Draft } from "@/lib/change/draft";
import { resourceFor } from "@/lib/change/live-release";
import { READS_AT_ONCE } from "@/lib/change/stakes";
import { listPages } from "@/lib/cluster/list";
import { valuesContentOf } from "@/lib/helm/layers";
import { unreadable } from "@/lib/inspect/chart-values";
import { isPresent, uniqueBy } from "@/lib/kube/collections";
import { asJson, getIn, isMap, leavesOf, mapValues } from "@/lib/kube/json";
import type { ApiResource } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE, annotationOf, labelOf, MARKS, WRANGLER_PREFIX } from "@/lib/kube/marks";
import { applyMergePatch, createMergePatch } from "@/lib/kube/merge-patch";
import { describeRef, keyOf, type ObjectRef, refOf } from "@/lib/kube/refs";
import type { HelmChart, Json, JsonMap, KubeObject } from "@/lib/kube/types";
import { BUILTIN_SCHEMAS } from "@/lib/manifest/builtin-schema";
import { entriesOf, HELM_API_VERSION, textAt } from "@/lib/manifest/objects";
import { declaredObjectOf } from "@/lib/redact/object";
import { parseYaml } from "@/lib/yaml/parse";
import { createHash } from "node:crypto";
import pLimit from "p-limit";

/** What a server does to the cluster when it applies a file: all of it, not only the lines that changed. */

export interface Effect {
  resource: ApiResource;
  ref: ObjectRef;
  before?: KubeObject;
  /** Absent if the object is pruned. */
  after?: KubeObject;
  /** The file would have done this, or part of it, without the change. */
  isSideEffect: boolean;
}

interface Defined {
  resource: ApiResource;
  ref: ObjectRef;
  object: JsonMap;
}

/** Undefined if the server would take nothing from the file. */
export function objectsIn(text: string): JsonMap[] | undefined {
  const { documents, problem } = parseYaml(text);
  const values = entriesOf(documents).map(({ value }) => value);
  return problem || values.some((value) => !textAt(value, "kind")) ? undefined : values.filter(isMap);
}

/** The fields that the API server would keep. */
async function storedFormOf(draft: Draft, { status: _, stringData, ...object }: JsonMap): Promise<JsonMap> {
  const { labels, annotations } = isMap(object.metadata) ? object.metadata : ({} as JsonMap);
  const stored = { ...object, metadata: { ...(labels && { labels }), ...(annotations && { annotations }) } };
  const { apiVersion, kind, spec } = object;
  if (isMap(stringData))
    return applyMergePatch(stored, {
      data: mapValues(stringData, (one) => Buffer.from(String(one)).toString("base64")),
    });
  if (apiVersion !== HELM_API_VERSION || (kind !== "HelmChart" && kind !== "HelmChartConfig")) return stored;
  const { properties = {} } = (await draft.schema(kind)) ?? BUILTIN_SCHEMAS[kind];
  const known = Object.entries(isMap(spec) ? spec : {}).filter(([key]) => Object.hasOwn(properties, key));
  return { apiVersion, kind, metadata: stored.metadata, spec: Object.fromEntries(known) };
}

async function definedIn(draft: Draft, objects: JsonMap[]): Promise<Map<string, Defined>> {
  const defined = new Map<string, Defined>();
  for (const object of objects) {
    const [apiVersion, kind] = [textAt(object, "apiVersion"), textAt(object, "kind")];
    const [resource, name] = [await resourceFor(draft, { apiVersion, kind }), textAt(object, "metadata", "name")];
    if (!resource || !name) continue;
    const namespace = resource.namespaced ? textAt(object, "metadata", "namespace") || "default" : "";
    const ref = { kind, namespace, name };
    defined.set(keyOf(ref), { resource, ref, object: await storedFormOf(draft, object) });
  }
  return defined;
}

/** A built-in kind's lists are merged, and their items get defaults. */
function holds(live: Json | undefined, wanted: Json): boolean {
  if (Array.isArray(wanted) && Array.isArray(live)) return wanted.every((one) => live.some((item) => holds(item, one)));
  if (isMap(wanted)) return Object.entries(wanted).every(([key, one]) => holds(getIn(live, [key]), one));
  return String(live ?? "") === String(wanted ?? "") || (live === undefined && !wanted);
}

/** Sets all that the file has, and removes what it had when it was last applied and has no longer. */
function threeWayPatch(live: Json | undefined, applied: Json | undefined, wanted: JsonMap, isExact: boolean): JsonMap {
  const dropped = Object.keys(isMap(applied) ? applied : {}).filter((key) => !Object.hasOwn(wanted, key));
  const changes = Object.entries(wanted).flatMap(([key, value]): [string, Json][] => {
    const [now, last] = [getIn(live, [key]), getIn(applied, [key])];
    if (isMap(value) && isMap(now)) return [[key, threeWayPatch(now, last, value, isExact)]];
    const isShorter = Array.isArray(value) && Array.isArray(last) && value.length < last.length;
    return isExact || isShorter || !holds(now, value) ? [[key, value]] : [];
  });
  return Object.fromEntries([...dropped.map((key) => [key, null]), ...changes]);
}

function reapplied(live: KubeObject, { metadata, ...wanted }: JsonMap): KubeObject {
  const declared = annotationOf(live, MARKS.applied) ? declaredObjectOf(live) : undefined;
  const { metadata: last, status: _, stringData: __, ...applied } = declared ?? {};
  const marksOf = (part: string): JsonMap => {
    const [now, had, has] = [live.metadata, last, metadata].map((one) => getIn(one, [part]));
    const patch = Object.entries(threeWayPatch(now, had, isMap(has) ? has : {}, true));
    const own = patch.filter(([key]) => !key.startsWith(WRANGLER_PREFIX));
    return own.length > 0 ? { [part]: Object.fromEntries(own) } : {};
  };
  const patch = threeWayPatch(asJson(live), applied, wanted, live.apiVersion === HELM_API_VERSION);
  const marks = { ...marksOf("labels"), ...marksOf("annotations") };
  return applyMergePatch(asJson(live), { ...patch, apiVersion: live.apiVersion, metadata: marks }) as never;
}

/** The objects that carry the Addon's mark, among the kinds that its file has or had. */
async function ownedBy(draft: Draft, name: string, defined: Defined[]): Promise<Omit<Defined, "object">[]> {
  const addon = await draft.original("Addon", { namespace: ADDON_NAMESPACE, name }).catch(unreadable);
  const earlier = ((addon && annotationOf(addon, MARKS.addonKinds)) ?? "").split(";").filter(Boolean);
  const kinds = await Promise.all(
    earlier.map((gvk) => {
      const [apiVersion = "", kind = ""] = gvk.replace(/^\//, "").split(", Kind=");
      return resourceFor(draft, { apiVersion, kind });
    }),
  );
  const hash = createHash("sha1").update(`k3s.cattle.io/v1, Kind=Addon${name}${ADDON_NAMESPACE}`).digest("hex");
  const selection = { labels: { matchLabels: { [`${WRANGLER_PREFIX}hash`]: hash } }, metadataOnly: true };
  const resources = [...kinds.filter(isPresent), ...defined.map(({ resource }) => resource)];
  const lists = uniqueBy(resources, ({ apiVersion, kind }) => apiVersion + kind).map((resource) =>
    draft.once(`${resource.apiVersion} ${resource.kind} of the Addon ${name}`, async () => {
      const items: KubeObject[] = [];
      await listPages(draft.context.client, resource, selection, (page) => items.push(...page)).catch((error) => {
        unreadable(error);
        draft.warn(`Not checked: whether the server deletes a ${resource.kind} that the file no longer has.`);
      });
      const pruned = items.filter((item) => labelOf(item, `${WRANGLER_PREFIX}prune`) !== "false");
      return pruned.map((item) => ({ resource, ref: refOf(item) }));
    }),
  );
  return (await Promise.all(lists)).flat();
}

function withValuesParsed(object: HelmChart): JsonMap {
  const values = object.apiVersion === HELM_API_VERSION ? valuesContentOf(object).values : undefined;
  return { ...asJson(object), ...(values && { spec: { ...asJson(object.spec ?? {}), valuesContent: values } }) };
}

/** Whether the change sets anew each single value that the file would have changed anyway, as a second edit does. */
function supersedes(live: KubeObject, anyway: KubeObject, after: KubeObject): boolean {
  const [now, old, next] = [withValuesParsed(live), withValuesParsed(anyway), withValuesParsed(after)];
  const isSingle = (value: Json | undefined): boolean =>
    !(value && typeof value === "object") && !/\n/.test(`${value}`);
  return leavesOf(createMergePatch(now, old)).every(
    ({ path, value }) => isSingle(value) && isSingle(getIn(now, path)) && getIn(next, path) !== getIn(old, path),
  );
}

/** `liveOf` gives an object as it will be when the server comes to the file. */
export async function effectsOf(
  draft: Draft,
  addon: string,
  texts: { before: string; after: string },
  liveOf: (resource: ApiResource, ref: ObjectRef) => Promise<KubeObject | undefined>,
): Promise<Effect[]> {
  const objects = objectsIn(texts.after);
  if (!objects) return [];
  const [old, defined] = [await definedIn(draft, objectsIn(texts.before) ?? []), await definedIn(draft, objects)];
  const gone = (await ownedBy(draft, addon, [...defined.values()])).filter(({ ref }) => !defined.has(keyOf(ref)));
  const all: (Omit<Defined, "object"> & Partial<Defined>)[] = [...defined.values(), ...gone];
  const effects = await pLimit(READS_AT_ONCE).map(all, async ({ resource, ref, object }) => {
    const before = await liveOf(resource, ref).catch((error: unknown) => {
      unreadable(error);
      draft.warn(`Not checked: what the file does to ${describeRef(ref)}, which you may not read.`);
      return null;
    });
    if (before === null) return undefined;
    const identity = { metadata: { name: ref.name, ...(ref.namespace && { namespace: ref.namespace }) } };
    const afterOf = (one: JsonMap | undefined): KubeObject | undefined =>
      one && (before ? reapplied(before, one) : (applyMergePatch(one, identity) as never));
    const [anyway, after] = [afterOf(old.get(keyOf(ref))?.object), afterOf(object)];
    const isSideEffect = anyway ? after !== undefined && !(before && supersedes(before, anyway, after)) : !after;
    return { resource, ref, before, after, isSideEffect };
  });
  return effects.filter(isPresent);
}
