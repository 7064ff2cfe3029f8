import { isCollection, LineCounter, parseAllDocuments, visit, type Document, type Tags } from "yaml";
import { isJsonObject } from "../support/objects";
import type { AnyObject } from "../types";

const NO_KEY = "did not find expected key";

/** What the server's YAML library says where ours gives this code. */
const WORDING: Record<string, string> = {
  TAB_AS_INDENT: "found character that cannot start any token",
  BAD_SCALAR_START: "found character that cannot start any token",
  BLOCK_AS_IMPLICIT_KEY: "mapping values are not allowed in this context",
  BAD_DQ_ESCAPE: "found unknown escape character",
};

/** The server leaves dates and base-60 numbers as strings, although YAML 1.1 has types for them. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME"));

/** Reads the objects of a manifest as YAML 1.1, or throws in the server's words. */
export function parseManifest(text: string): AnyObject[] {
  const lineCounter = new LineCounter();
  const options = { version: "1.1", uniqueKeys: false, customTags: withoutTimes, lineCounter } as const;
  return parseAllDocuments(text, options).flatMap((document) => {
    const fault = findFault(document);
    if (fault) throw new Error(`yaml: line ${lineCounter.linePos(fault.offset).line}: ${fault.message}`);
    const value: unknown = document.toJS();
    return value === null ? [] : toObjects(value);
  });
}

function findFault(document: Document): { offset: number; message: string } | undefined {
  const [error] = document.errors;
  if (error) return { offset: error.pos[0], message: WORDING[error.code] ?? NO_KEY };
  // An unquoted {{ X }} is valid YAML, a map whose key is a map, but JSON cannot hold it.
  let offset: number | undefined;
  visit(document, {
    Pair(_, { key }) {
      if (isCollection(key)) offset ??= key.range?.[0];
    },
  });
  return offset === undefined ? undefined : { offset, message: NO_KEY };
}

function toObjects(value: unknown): AnyObject[] {
  if (!isJsonObject(value)) {
    const type = Array.isArray(value) ? "array" : typeof value;
    throw new Error(`json: cannot unmarshal ${type} into Go value of type map[string]interface {}`);
  }
  const { apiVersion, kind, metadata, items } = value;
  if (typeof kind !== "string") throw new Error(`Object 'Kind' is missing in '${JSON.stringify(value)}'`);
  if (Array.isArray(items)) return items.flatMap(toObjects);
  return [
    {
      ...value,
      apiVersion: String(apiVersion ?? ""),
      kind,
      metadata: { name: "", ...(isJsonObject(metadata) && metadata) },
    },
  ];
}
