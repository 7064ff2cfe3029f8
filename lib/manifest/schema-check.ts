import { isPresent } from "@/lib/kube/collections";
import { formatPath, getIn, isMap, jsonEqual, type Path } from "@/lib/kube/json";
import { nearest } from "@/lib/kube/nearest";
import type { JsonMap, Schema } from "@/lib/kube/types";
import { type AtPath, fieldNameOf, type Problem, type Unplaced } from "./problem";
import { schemaAt } from "./schema-at";

/** Better words for a fault than the general ones, from a caller that knows the field. */
export type Explain = (fault: Problem<AtPath>, value: unknown) => Partial<Problem<Unplaced>> | undefined;

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  null: "empty",
};

/** Holds a value to a schema as the API server does. `placeFault` turns each fault's path into a position. */
export function checkSchema(root: unknown, rootSchema: Schema, explain?: Explain): Problem<AtPath>[] {
  function check(value: unknown, schema: Schema, path: Path): Problem<AtPath>[] {
    if (value === null && schema.nullable) return [];
    const remark = typeProblem(value, schema, path) ?? valueProblem(value, schema, path);
    if (remark) return [{ path, ...remark }];
    const { items } = schema;
    if (Array.isArray(value)) return items ? value.flatMap((item, i) => check(item, items, [...path, i])) : [];
    return isMap(value) ? checkKeys(value, schema, path) : [];
  }

  function checkKeys(map: JsonMap, schema: Schema, path: Path): Problem<AtPath>[] {
    const isOpen = !schema.properties || schema.additionalProperties || schema["x-kubernetes-preserve-unknown-fields"];
    const faults = Object.entries(map).flatMap(([key, child]) => {
      const childSchema = schemaAt(schema, [key]);
      // A key with no value counts as absent.
      if (childSchema) return child === null ? [] : check(child, childSchema, [...path, key]);
      return isOpen ? [] : [unknownKey(rootSchema, path, key)];
    });
    const missing = (schema.required ?? [])
      .filter((key) => (getIn(map, [key]) ?? null) === null && !isMisspelt(map, schema, key))
      .map((key): Problem<AtPath> => ({
        path,
        part: "key",
        code: "field-invalid",
        message: `${fieldNameOf(path)} lacks ${key}.`,
      }));
    return [...faults, ...missing];
  }

  return check(root, rootSchema, []).map((fault) => ({ ...fault, ...explain?.(fault, getIn(root, fault.path)) }));
}

/** Whether an unknown key of the map was meant to be `key`. Then that key's absence needs no message of its own. */
export function isMisspelt(map: JsonMap, schema: Schema, key: string): boolean {
  const known = Object.keys(schema.properties ?? {});
  return Object.keys(map).some((typed) => !known.includes(typed) && nearest(typed, known) === key);
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

function typesOf(schema: Schema): string[] {
  if (schema["x-kubernetes-int-or-string"]) return ["string", "integer"];
  return schema.type ? [schema.type] : (schema.anyOf ?? []).map(({ type }) => type).filter(isPresent);
}

function typeProblem(value: unknown, schema: Schema, path: Path): Problem<Unplaced> | undefined {
  const [wanted, found] = [typesOf(schema), typeOf(value)];
  if (wanted.length === 0 || wanted.includes(found) || (found === "integer" && wanted.includes("number"))) return;
  const foundName = found === "boolean" ? "a boolean" : TYPE_NAMES[found];
  return {
    code: "field-invalid",
    message: `${fieldNameOf(path)} must be ${wanted.map((type) => TYPE_NAMES[type]).join(" or ")}, but this is ${foundName}.`,
    suggestion: typeSuggestion(value, wanted),
  };
}

function typeSuggestion(value: unknown, wanted: string[]): string | undefined {
  if (wanted.includes("array")) return "Put each item on a line of its own, after a dash.";
  if (wanted.includes("string") && typeof value !== "object") return "Put it in quotes.";
  if (typeof value !== "string") return undefined;
  if (wanted.includes("boolean")) return "Write true or false, without quotes.";
  return wanted.includes("integer") ? "Write digits only, without quotes." : undefined;
}

function valueProblem(value: unknown, schema: Schema, path: Path): Problem<Unplaced> | undefined {
  if (schema.format === "int32" && typeof value === "number" && Math.abs(value) >= 2 ** 31) {
    return { code: "field-invalid", message: `${fieldNameOf(path)} is too large.` };
  }
  if (!schema.enum || schema.enum.some((allowed) => jsonEqual(allowed, value))) return undefined;
  const choices = schema.enum.map(String);
  const meant = nearest(String(value), choices);
  return {
    code: "field-invalid",
    message: `${fieldNameOf(path)} must be one of: ${choices.join(", ")}.`,
    suggestion: meant && `Did you mean ${meant}?`,
  };
}

function unknownKey(root: Schema, parent: Path, key: string): Problem<AtPath> {
  const path = [...parent, key];
  return {
    path,
    part: "key",
    code: "field-unknown",
    message: `${fieldNameOf(path)} is not a known field here, so it has no effect.`,
    suggestion: keySuggestion(root, parent, key),
  };
}

function keySuggestion(root: Schema, parent: Path, key: string): string | undefined {
  const keysAt = (path: Path): string[] => Object.keys(schemaAt(root, path)?.properties ?? {});
  const meant = nearest(key, keysAt(parent));
  if (meant) return `Did you mean ${meant}?`;
  if (parent.length > 0 && keysAt(parent.slice(0, -1)).includes(key)) return "It belongs one level up. Indent it less.";
  const home = keysAt(parent).find((sibling) => keysAt([...parent, sibling]).includes(key));
  return home && `It belongs under ${formatPath([home])}.`;
}
