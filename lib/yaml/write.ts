import { Document, isMap, isNode, isScalar, Scalar, type ToStringOptions } from "yaml";
import type { YamlPath } from "./locate";
import { parseYaml } from "./parse";
import { SERVER_YAML } from "./schema";

const STYLE: ToStringOptions = { lineWidth: 0, blockQuote: "literal", flowCollectionPadding: false };

/** YAML that means the same to a 1.1 and a 1.2 reader. */
export function toYaml(value: unknown): string {
  return new Document(value, { ...SERVER_YAML, aliasDuplicateObjects: false }).toString(STYLE);
}

export function documentToYaml(document: Document): string {
  return document.toString(STYLE);
}

/**
 * Sets one value in a one-document text, or removes it if `value` is undefined, keeping comments and order.
 * Undefined if the text does not parse or the path runs through something that is not a mapping.
 */
export function setInYaml(text: string, path: YamlPath, value: unknown): string | undefined {
  const { documents, problem } = parseYaml(text);
  const document: Document | undefined = documents[0]?.document;
  if (problem || !document || documents.length > 1) return undefined;

  for (let depth = 0; depth < path.length; depth++) {
    const parentPath = path.slice(0, depth);
    const parent = document.getIn(parentPath, true);
    const isEmpty = !isNode(parent) || (isScalar(parent) && parent.value === null);
    if (isEmpty && value === undefined) return text;
    if (isEmpty) document.setIn(parentPath, document.createNode({}));
    else if (isScalar(parent) || !("items" in parent)) return undefined;
    else if (isMap(parent) && parent.items.length === 0) parent.flow = false;
  }

  const current = document.getIn(path, true);
  if (value === undefined) document.deleteIn(path);
  else if (isScalar(current) && typeof value !== "object") {
    const keepsQuotes = typeof value === "string" && typeof current.value === "string" && !value.includes("\n");
    if (!keepsQuotes || current.type === Scalar.BLOCK_FOLDED) current.type = undefined;
    current.value = value;
  } else document.setIn(path, document.createNode(value));
  return documentToYaml(document);
}
