import { isAlias, isCollection, isMap as isYamlMap, isNode, isScalar, isSeq, type Document, visit } from "yaml";
import { isWithheld, withheldValues } from "@/lib/helm/values";
import { getIn, jsonEqual } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import { parseYaml, YAML_LIMITS, type ParseError } from "@/lib/yaml/parse";
import { readPlainYaml } from "@/lib/yaml/values";
import { documentToYaml } from "@/lib/yaml/write";
import { MASK } from "./text";
import { type Masker, maskTree } from "./tree";

/**
 * Masks a YAML text, keeping its order and comments. Text that does not parse cannot be masked safely, so only its
 * error and line are given.
 */
export function maskYaml(
  text: string,
  masker: Masker,
  mask: (value: Json) => Json = (value) => maskTree(value, masker),
): string {
  if (isWithheld(text) || holdsNoSecret(text, mask)) return text;
  const { documents, problem } = parseYaml(text);
  if (problem) return withheldValues(problem);
  let isChanged = false;
  for (const { document, value } of documents) {
    const masked = mask(value as Json);
    const commentsChanged = maskComments(document, masker);
    const overriddenChanged = maskOverridden(document, masker);
    if (jsonEqual(value, masked) && !commentsChanged && !overriddenChanged) continue;
    isChanged = true;
    copyMasks(document, document.contents, value, masked);
  }
  return isChanged
    ? documents.map(({ document }) => documentToYaml(document).replace(/^---\n/, "")).join("---\n")
    : text;
}

/** Most files hold none, and dashboards run to megabytes. A comment could hold one, so that takes the full parser. */
function holdsNoSecret(text: string, mask: (value: Json) => Json): boolean {
  const values = text.length > YAML_LIMITS.length ? undefined : readPlainYaml(text);
  if (!values || (text.includes("#") && !isJson(text))) return false;
  return values.every((value) => jsonEqual(value, mask(value as Json)));
}

function isJson(text: string): boolean {
  try {
    return (JSON.parse(text), true);
  } catch {
    return false;
  }
}

/** Like `maskYaml`, for a text that must be a mapping. */
export function maskValuesText(text: string, problem: ParseError | undefined, masker: Masker): string {
  return problem ? withheldValues(problem) : maskYaml(text, masker);
}

function copyMasks(document: Document, node: unknown, plain: unknown, masked: Json | undefined): void {
  if (masked === undefined || jsonEqual(plain, masked)) return;
  // The secret itself stands at the anchor, perhaps under a harmless key.
  const target = isAlias(node) ? node.resolve(document) : node;
  if (isScalar(target)) {
    target.value = masked;
    // What stands beside a password is often the one before it.
    if (target.comment && String(masked).startsWith(MASK)) target.comment = ` ${MASK}`;
    if (!String(masked).includes("\n")) target.type = undefined;
  } else if (isSeq(target)) {
    target.items.forEach((item, i) => copyMasks(document, item, getIn(plain, [i]), getIn(masked, [i])));
  } else if (isYamlMap(target)) {
    for (const { key, value } of target.items) {
      const name = isScalar(key) ? key.value : undefined;
      if (typeof name !== "symbol")
        copyMasks(document, value, getIn(plain, [String(name)]), getIn(masked, [String(name)]));
      else for (const merged of isSeq(value) ? value.items : [value]) copyMasks(document, merged, plain, masked);
    }
  }
}

/** A value that a repeated key or a merge overrides is not in the parsed result, but is still in the text. */
function maskOverridden(document: Document, masker: Masker): boolean {
  let isChanged = false;
  visit(document, {
    Map(_, { items }) {
      const names = items.map(({ key }) => (isScalar(key) && typeof key.value !== "symbol" ? String(key.value) : "<<"));
      const lastAt = new Map(names.map((name, i) => [name, i]));
      items.forEach(({ value }, i) => {
        const name = names[i] ?? "";
        const mayBeOverridden = name === "<<" || lastAt.get(name) !== i;
        if (!mayBeOverridden || !isNode(value)) return;
        const plain = value.toJS(document, { maxAliasCount: YAML_LIMITS.aliases }) as Json;
        const masked = getIn(maskTree({ [name]: plain }, masker), [name]);
        isChanged ||= !jsonEqual(plain, masked);
        copyMasks(document, value, plain, masked);
      });
    },
  });
  return isChanged;
}

/** Old passwords linger in comments. */
function maskComments(document: Document, masker: Masker): boolean {
  let isChanged = false;
  const clean = (holder: { comment?: string | null; commentBefore?: string | null }): void => {
    for (const field of ["comment", "commentBefore"] as const) {
      const comment = holder[field];
      if (!comment) continue;
      holder[field] = masker.text(comment);
      isChanged ||= holder[field] !== comment;
    }
  };
  clean(document);
  visit(document, (_, node) => void ((isScalar(node) || isCollection(node) || isAlias(node)) && clean(node)));
  return isChanged;
}
