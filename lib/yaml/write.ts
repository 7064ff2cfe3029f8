import { Document, isMap, isNode, isScalar, isSeq, Scalar, type ToStringOptions, visit, type YAMLMap } from "yaml";
import type { YamlPath } from "./locate";
import { parseYaml } from "./parse";
import { SERVER_YAML } from "./schema";

const STYLE: ToStringOptions = { lineWidth: 0, blockQuote: "literal", flowCollectionPadding: false };

/** YAML that means the same to a 1.1 and a 1.2 reader. */
export function toYaml(value: unknown): string {
  return documentToYaml(new Document(value, { ...SERVER_YAML, aliasDuplicateObjects: false }));
}

export function documentToYaml(document: Document): string {
  visit(document, { Scalar: (_, node) => protect(node) });
  // The library puts these in double quotes but does not escape them, and Go's reader refuses them bare.
  return document.toString(STYLE).replace(/[\x7f-\x9f]/g, (one) => `\\x${one.charCodeAt(0).toString(16)}`);
}

/** Quotes the strings that the library would write in a form that reads back as something else. */
function protect(node: Scalar): void {
  if (typeof node.value !== "string" || (node.type === Scalar.PLAIN && node.source === node.value)) return;
  // A block of nothing but blanks loses them to its indentation.
  if (/^(?:<<|=|\s+)$/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
  // Go's reader takes a tab at the start of a block for indentation.
  if (/^[ \n]*\t/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
  // The library writes this as a merge key, quoted or not, unless it has a tag.
  if (node.value === "<<") node.tag = "tag:yaml.org,2002:str";
}

/** The server reads the last of two equal keys, but the library would change the first. */
function dropShadowed(map: YAMLMap, step: unknown): void {
  const shadowed = map.items.filter(({ key }) => isScalar(key) && key.value === step).slice(0, -1);
  map.items = map.items.filter((pair) => !shadowed.includes(pair));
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
    else if (isMap(parent)) dropShadowed(parent, path[depth]);
    else if (isSeq(parent) && typeof path[depth] !== "number") return undefined;
  }

  const current = document.getIn(path, true);
  if (value === undefined) document.deleteIn(path);
  else if (isScalar(current) && (value === null || typeof value !== "object")) {
    const keepsQuotes = typeof value === "string" && typeof current.value === "string" && !value.includes("\n");
    if (!keepsQuotes || current.type === Scalar.BLOCK_FOLDED) current.type = undefined;
    current.value = value;
  } else document.setIn(path, document.createNode(value));
  return documentToYaml(document);
}
