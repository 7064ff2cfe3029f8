import { threaded } from "@/lib/kube/threaded";
import { identify, isShortLived, parseDocument, type RenderedObject, splitDocuments } from "./rendered";
import { getIn, isMap, mapValues, type Path } from "@/lib/kube/json";
import { MARKS } from "@/lib/kube/marks";
import { parseQuantity } from "@/lib/kube/quantity";
import type { Json, JsonMap } from "@/lib/kube/types";
import { toBase64 } from "./record";

/** A field that the release sets, and where the live object holds it. */
export interface Drift {
  wantedAt: Path;
  liveAt: Path;
}

/** The API server leaves these out of what it stores. */
function isEmpty(value: Json): boolean {
  return !value || (typeof value === "object" && Object.values(value).every(isEmpty));
}

/** Fields under which the API server rewrites amounts: 0.7 comes back as 700m. */
const HOLDS_QUANTITIES = /^(resources|sizeLimit|divisor|hard|limits|capacity|overhead|target)$/;

function isSameScalar(wanted: Json, live: Json, path: Path): boolean {
  if (String(wanted) === String(live)) return true;
  if (!path.some((key) => HOLDS_QUANTITIES.test(String(key)))) return false;
  const [a, b] = [parseQuantity(String(wanted)), parseQuantity(String(live))];
  // 700 times a thousandth is not quite 0.7 in floating point.
  return a !== undefined && b !== undefined && a.toPrecision(14) === b.toPrecision(14);
}

/** Where a live object differs from its manifest. Fields that the manifest does not set are defaults, not drift. */
export function driftOf(wanted: Json, live: Json | undefined, wantedAt: Path = [], liveAt: Path = []): Drift[] {
  const here = [{ wantedAt, liveAt }];
  if (wanted === null || wanted === "") return [];
  if (live === undefined || live === null) return isEmpty(wanted) ? [] : here;
  if (isMap(wanted)) {
    return Object.entries(wanted).flatMap(([key, child]) =>
      driftOf(child, getIn(live, [key]), [...wantedAt, key], [...liveAt, key]),
    );
  }
  if (!Array.isArray(wanted)) return isSameScalar(wanted, live, wantedAt) ? [] : here;
  if (!Array.isArray(live)) return here;
  // A controller fills such a list, as with the rules of an aggregated ClusterRole.
  if (wanted.length === 0) return [];
  // Named items are found by name, since injectors add their own in between.
  const names = wanted.map((item) => getIn(item, ["name"]));
  const isNamed = names.every((name) => typeof name === "string") && new Set(names).size === names.length;
  if (!isNamed && wanted.length !== live.length) return here;
  return wanted.flatMap((item, i) => {
    const at = isNamed ? live.findIndex((other) => getIn(other, ["name"]) === names[i]) : i;
    return driftOf(item, live[at], [...wantedAt, i], [...liveAt, at]);
  });
}

/** The part of a manifest's object that can drift, in the form that the API server stores. */
export function storedFormOf({ status: _, stringData, metadata, ...body }: JsonMap): JsonMap {
  const [labels = null, annotations = null] = [getIn(metadata, ["labels"]), getIn(metadata, ["annotations"])];
  const encoded = isMap(stringData) ? mapValues(stringData, (value) => toBase64(String(value))) : undefined;
  return {
    ...body,
    ...(encoded && { data: { ...(isMap(body.data) && body.data), ...encoded } }),
    // An object can be read under any version that the cluster serves, and Helm overwrites this label.
    apiVersion: null,
    metadata: { labels: isMap(labels) ? { ...labels, [MARKS.managedBy]: null } : null, annotations },
  };
}

export interface WantedObject {
  object: RenderedObject;
  wanted: JsonMap;
}

/** The objects of a manifest that should last, as the API server would store them. */
export const wantedObjectsOf = threaded("Reading the manifest", (manifest: string): WantedObject[] =>
  splitDocuments(manifest).flatMap((document) => {
    const [object, parsed] = [identify(document), parseDocument(document)];
    return object && parsed && !isShortLived(object) ? { object, wanted: storedFormOf(parsed) } : [];
  }),
);
