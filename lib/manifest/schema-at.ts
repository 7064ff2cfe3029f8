import type { Schema } from "@/lib/kube/types";

/** The schema of the value at a path; undefined where the schema does not describe it. */
export function schemaAt(schema: Schema | undefined, path: readonly (string | number)[]): Schema | undefined {
  return path.reduce<Schema | undefined>((parent, step) => parent && childOf(parent, step), schema);
}

function childOf({ items, properties, additionalProperties }: Schema, step: string | number): Schema | undefined {
  if (typeof step === "number") return items;
  if (properties && Object.hasOwn(properties, step)) return properties[step];
  return typeof additionalProperties === "object" ? additionalProperties : undefined;
}
