import { fromBase64 } from "@/lib/helm/record";
import { asJson, getIn, isMap, jsonEqual, keysOfBoth, type Path, startsWithPath } from "@/lib/kube/json";
import { isWorkloadKind } from "@/lib/kube/kinds";
import type { Json, KubeObject } from "@/lib/kube/types";

/** What differs between two states of an object, without the noise. */

const COUNTER = "deprecated.daemonset.template.generation";
const PEM = /-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----/g;

/** Without what the API server and controllers keep for themselves. */
export function declaredPartOf(object: KubeObject): KubeObject {
  const { managedFields, resourceVersion, generation, uid, creationTimestamp, annotations, ...rest } = object.metadata;
  const { [COUNTER]: counter, ...kept } = annotations ?? {};
  const { status, ...body } = asJson(object);
  const metadata = { ...rest, ...(Object.keys(kept).length > 0 && { annotations: kept }) };
  return { apiVersion: object.apiVersion, kind: object.kind, ...body, metadata };
}

/** The deepest paths at which the two differ. */
export function differencesOf(a: Json | undefined, b: Json | undefined, path: Path = []): Path[] {
  if (a === b) return [];
  if (isMap(a) && isMap(b))
    return keysOfBoth(a, b).flatMap((key) => differencesOf(getIn(a, [key]), getIn(b, [key]), [...path, key]));
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length)
    return a.flatMap((item, i) => differencesOf(item, b[i], [...path, i]));
  return jsonEqual(a, b) ? [] : [path];
}

/** A file can hold a generated line among others. Those others are compared as usual. */
function differsOnlyInGeneratedLines(texts: string[]): boolean {
  const [before = [], first = [], second = []] = texts.map((text) => text.replace(PEM, "").trimEnd().split("\n"));
  return before.length === first.length && first.every((line, i) => line === before[i] || line !== second[i]);
}

/** The fields that change only because the chart makes them anew. `first` and `second` come from two renderings. */
export function generatedPathsOf(before: KubeObject, first: KubeObject, second: KubeObject): Path[] {
  return differencesOf(asJson(first), asJson(second)).filter((path) => {
    const values = [before, first, second].map((object) => getIn(object, path));
    if (values[0] === undefined || jsonEqual(values[0], values[1])) return false;
    if (!values.every((value) => typeof value === "string")) return true;
    return differsOnlyInGeneratedLines(first.kind === "Secret" && path[0] === "data" ? values.map(fromBase64) : values);
  });
}

/** The checksums by which a chart restarts its pods when their settings change. */
export function checksumPathsOf(before: KubeObject, after: KubeObject): Path[] {
  const isChecksum = (path: Path): boolean =>
    startsWithPath(path, ["spec", "template", "metadata", "annotations"]) &&
    [before, after].every((object) => /^[\da-f]{32,64}$/.test(String(getIn(object, path))));
  return differencesOf(asJson(before), asJson(after)).filter(isChecksum);
}

/** `after`, with these fields as they are in `before`. */
export function withoutChangesAt(paths: readonly Path[], before: KubeObject, after: KubeObject): KubeObject {
  const result = structuredClone(after);
  for (const path of paths) {
    const parent = getIn(result, path.slice(0, -1));
    if (typeof parent === "object" && parent !== null) Reflect.set(parent, path.at(-1) ?? "", getIn(before, path));
  }
  return result;
}

/** Whether the change replaces a workload's pods. */
export function restartsPods(before: KubeObject, after: KubeObject): boolean {
  const spec = getIn(after, ["spec"]);
  const isHeld =
    getIn(spec, ["updateStrategy", "type"]) === "OnDelete" ||
    getIn(spec, ["paused"]) ||
    getIn(spec, ["replicas"]) === 0;
  const isInTemplate = (path: Path): boolean => startsWithPath(path, ["spec", "template"]);
  return isWorkloadKind(after.kind) && !isHeld && differencesOf(asJson(before), asJson(after)).some(isInTemplate);
}
