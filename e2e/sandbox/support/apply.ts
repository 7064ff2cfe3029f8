import type { Api } from "../api";
import type { AnyObject, JsonObject } from "../types";
import { isJsonObject } from "./objects";
import { lastApplied } from "./owner-marks";

/** Lists that a strategic patch merges item by item, so that a dropped item has to be deleted by its key. */
const MERGE_KEYS = new Map([
  ["containers", "name"],
  ["initContainers", "name"],
  ["env", "name"],
  ["volumes", "name"],
  ["imagePullSecrets", "name"],
  ["volumeMounts", "mountPath"],
]);

/** Creates a marked object, or merges it three ways: what it sets wins, what it dropped goes, live additions stay. */
export async function applyObject(api: Api, collection: string, desired: AnyObject, builtIn = true): Promise<void> {
  const path = `${collection}/${encodeURIComponent(desired.metadata.name)}`;
  const live = await api.get(path);
  if (live) await api.patch(path, withDeletions({ ...desired }, lastApplied(live), builtIn), { strategic: builtIn });
  else await api.create(collection, desired);
}

function withDeletions(desired: JsonObject, previous: unknown, strategic: boolean): JsonObject {
  if (!isJsonObject(previous)) return desired;
  const patch = { ...desired };
  for (const [key, before] of Object.entries(previous)) {
    const after = desired[key];
    const mergeKey = strategic ? MERGE_KEYS.get(key) : undefined;
    if (after === undefined) patch[key] = null;
    else if (isJsonObject(after)) patch[key] = withDeletions(after, before, strategic);
    else if (mergeKey && isObjectList(after) && isObjectList(before)) patch[key] = mergeList(after, before, mergeKey);
  }
  return patch;
}

function mergeList(desired: JsonObject[], previous: JsonObject[], key: string): JsonObject[] {
  const twin = (item: JsonObject, list: JsonObject[]): unknown => list.find((other) => other[key] === item[key]);
  return [
    ...desired.map((item) => withDeletions(item, twin(item, previous), true)),
    ...previous.filter((item) => !twin(item, desired)).map((item) => ({ [key]: item[key], $patch: "delete" })),
  ];
}

function isObjectList(value: unknown): value is JsonObject[] {
  return Array.isArray(value) && value.every(isJsonObject);
}
