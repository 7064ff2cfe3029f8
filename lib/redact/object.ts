import { parseValues } from "@/lib/helm/values";
import { asJson, isMap, mapValues } from "@/lib/kube/json";
import { annotationOf, MARKS } from "@/lib/kube/marks";
import type { HelmChartSpec, Json, JsonMap, KubeObject } from "@/lib/kube/types";
import { gunzipSync } from "node:zlib";
import { maskChartContent } from "./chart";
import { maskedOnce, type Masker, maskLabels, maskMap, maskSetting, maskTree } from "./tree";
import { maskValuesText, maskYaml } from "./values";

const MAX_APPLIED_BYTES = 8 * 2 ** 20;
/** Other tools keep whole copies of an object in these. */
const OBJECT_COPIES = [MARKS.lastApplied, "kapp.k14s.io/original"];

/** The object as its file, or the last `kubectl apply`, declared it. Wrangler cuts long strings, so trust only the keys. */
export function declaredObjectOf(object: Pick<KubeObject, "metadata">): JsonMap | undefined {
  const text = annotationOf(object, MARKS.applied) ?? annotationOf(object, MARKS.lastApplied);
  return text === undefined ? undefined : decodeApplied(text);
}

function decodeApplied(text: string): JsonMap | undefined {
  try {
    const json = text.startsWith("{")
      ? text
      : gunzipSync(Buffer.from(text, "base64"), { maxOutputLength: MAX_APPLIED_BYTES });
    const value: unknown = JSON.parse(json.toString());
    return isMap(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function keyPaths(value: Json): Json {
  return isMap(value) ? mapValues(value, keyPaths) : "";
}

function maskAnnotations(annotations: Json | undefined, masker: Masker): JsonMap | undefined {
  if (!isMap(annotations)) return undefined;
  const kept = Object.entries(annotations).filter(([key]) => !OBJECT_COPIES.includes(key));
  return mapValues(Object.fromEntries(kept), (value, key) => {
    if (key === MARKS.applied) return JSON.stringify(keyPaths(decodeApplied(String(value)) ?? {}));
    // Ownership marks hold only names, and verdicts depend on them.
    if (/^(meta\.helm\.sh|objectset\.rio\.cattle\.io|refloat\.io)\//.test(key)) return value;
    return maskJsonText(value, masker) ?? maskMap({ [key]: value }, masker)[key] ?? null;
  });
}

/** Node arguments, among others, are JSON inside a string. */
function maskJsonText(value: Json, masker: Masker): string | undefined {
  if (typeof value !== "string" || !/^[[{]/.test(value)) return undefined;
  try {
    return JSON.stringify(maskTree(JSON.parse(value) as Json, masker));
  } catch {
    return undefined;
  }
}

function maskChartSpec(spec: JsonMap, masker: Masker): JsonMap {
  return mapValues(spec, (value, key) => {
    if (key === "valuesContent" && typeof value === "string")
      return maskValuesText(value, parseValues(value).problem, masker);
    if (key === "chartContent" && typeof value === "string") return maskChartContent(value, masker);
    if (key === "set" && isMap(value))
      return mapValues(value as NonNullable<HelmChartSpec["set"]>, (one, name) => maskSetting(name, one, masker));
    const isName =
      ["chart", "version", "targetNamespace", "failurePolicy", "valuesSecrets"].includes(key) &&
      !String(value).includes("://");
    return isName ? value : maskTree(value, masker);
  });
}

function maskConfigData(data: JsonMap, masker: Masker): JsonMap {
  return mapValues(data, (value, key) => {
    if (typeof value !== "string") return value;
    if (key.endsWith(".tgz.base64")) return maskChartContent(value, masker);
    if (/\.(ya?ml|json)$/.test(key)) return maskedOnce(masker, "file", value, () => maskYaml(value, masker));
    return maskMap({ [key]: value }, masker)[key] ?? null;
  });
}

function maskField(object: JsonMap, key: string, value: Json, masker: Masker): Json {
  // Verdicts read these, and they hold only names.
  const isEventField = object.kind === "Event" && key !== "message" && key !== "note" && !isMap(value);
  if (["apiVersion", "kind", "type", "involvedObject"].includes(key) || isEventField || !value) return value;
  if (!isMap(value)) return maskMap({ [key]: value }, masker)[key] ?? null;
  if (key === "metadata") {
    const annotations = maskAnnotations(value.annotations, masker);
    const labels = isMap(value.labels) && maskLabels(value.labels, masker);
    return { ...value, ...(annotations && { annotations }), ...(labels && { labels }) };
  }
  const isData = ["data", "stringData", "binaryData"].includes(key);
  if (isData && (object.kind === "Secret" || key === "binaryData"))
    return mapValues(value, (one) => maskTree(one, masker, true));
  if (isData) return maskConfigData(value, masker);
  // A schema names `password` fields without holding any.
  if (object.kind === "CustomResourceDefinition") return value;
  return key === "spec" && /^HelmChart(Config)?$/.test(String(object.kind))
    ? maskChartSpec(value, masker)
    : maskMap(value, masker);
}

/** Masks any Kubernetes object. A Secret keeps only its key names. */
export function maskObject<Masked extends object>(object: Masked, masker: Masker): Masked {
  const json = asJson(object);
  return mapValues(json, (value, key) => maskField(json, key, value, masker)) as Masked;
}
