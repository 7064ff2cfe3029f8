import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { AnyObject } from "../types";
import { isJsonObject } from "./objects";

const PREFIX = "objectset.rio.cattle.io";
const APPLIED = `${PREFIX}/applied`;
export const HASH_LABEL = `${PREFIX}/hash`;
export const PRUNE_LABEL = `${PREFIX}/prune`;

/** Keys by which list items are matched, and which therefore stay whole. */
const IDENTITY_KEYS = new Set(["apiVersion", "kind", "name", "mountPath", "devicePath", "ip", "topologyKey", "type"]);

function ownerAnnotations({ apiVersion, kind, metadata }: AnyObject, id: string): Record<string, string> {
  return {
    [`${PREFIX}/id`]: id,
    [`${PREFIX}/owner-gvk`]: `${apiVersion}, Kind=${kind}`,
    [`${PREFIX}/owner-name`]: metadata.name,
    [`${PREFIX}/owner-namespace`]: metadata.namespace ?? "",
  };
}

export function ownerHash(owner: AnyObject, id: string): string {
  return createHash("sha1")
    .update(Object.values(ownerAnnotations(owner, id)).join(""))
    .digest("hex");
}

/** Adds the marks by which wrangler knows whose object this is, and what it last asked for. */
export function withOwnerMarks<T extends AnyObject>(object: T, owner: AnyObject, id: string): T {
  const labels = { ...object.metadata.labels, [HASH_LABEL]: ownerHash(owner, id) };
  const annotations = { ...object.metadata.annotations, ...ownerAnnotations(owner, id) };
  const marked = { ...object, metadata: { ...object.metadata, labels, annotations } };
  const applied = gzipSync(JSON.stringify(shorten(marked)))
    .toString("base64")
    .replace(/=+$/, "");
  return { ...marked, metadata: { ...marked.metadata, annotations: { ...annotations, [APPLIED]: applied } } };
}

export function lastApplied(object: AnyObject): unknown {
  const applied = object.metadata.annotations?.[APPLIED];
  if (!applied) return undefined;
  return JSON.parse(applied.startsWith("{") ? applied : gunzipSync(Buffer.from(applied, "base64")).toString());
}

function shorten(value: unknown, isListItem = false): unknown {
  if (Array.isArray(value)) return value.map((item) => shorten(item, true));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => {
    if (typeof child !== "string") return [key, shorten(child)];
    return [key, isListItem && IDENTITY_KEYS.has(key) ? child : Buffer.from(child).subarray(0, 64).toString()];
  });
  return Object.fromEntries(entries);
}
