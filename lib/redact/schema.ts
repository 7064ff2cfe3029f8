import { isMap, jsonEqual, mapValues } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import { isSecretScalarKey } from "./keys";
import { type Masker, maskTree } from "./tree";

const SAMPLES = ["default", "examples"];

function maskSamples(schema: Json, masker: Masker, isSecret: boolean): Json {
  if (Array.isArray(schema)) return schema.map((item) => maskSamples(item, masker, isSecret));
  if (!isMap(schema)) return schema;
  return mapValues(schema, (value, keyword) => {
    if (SAMPLES.includes(keyword)) return maskTree(value, masker, isSecret);
    if (keyword !== "properties" || !isMap(value)) return maskSamples(value, masker, isSecret);
    return mapValues(value, (property, name) => maskSamples(property, masker, isSecretScalarKey(name)));
  });
}

/** Schemas are often generated from values.yaml, defaults and all. The rest must stay whole to go on validating. */
export function maskSchema(text: string, masker: Masker): string {
  try {
    const schema = JSON.parse(text) as Json;
    const masked = maskSamples(schema, masker, false);
    return jsonEqual(schema, masked) ? text : JSON.stringify(masked);
  } catch {
    return masker.text(text);
  }
}
