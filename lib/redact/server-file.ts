import { isAlias, isMap as isYamlMap, isNode, isScalar, isSeq, type Document } from "yaml";
import { parseValues } from "@/lib/helm/values";
import { getIn, isMap, mapValues, stringsIn } from "@/lib/kube/json";
import type { Json } from "@/lib/kube/types";
import type { Span } from "@/lib/yaml/locate";
import { type ParsedYaml, YAML_LIMITS } from "@/lib/yaml/parse";
import { collectSecrets, knowingMasker } from "./known";
import { maskObject } from "./object";
import { maskSourceLine } from "./source-line";
import { MASK } from "./text";
import { type Masker, maskTree } from "./tree";

/** Masks a server's files with every line left in its place, also those that do not parse. */

export interface MaskedFile {
  text: string;
  /** To mask them wherever else they stand. */
  secrets: string[];
}

type MaskValue = (value: Json, masker: Masker) => Json;

/** An inline chart can hold passwords, and nobody reads its base64. */
const ARCHIVE = /(?<![\w+/])H4sI[\w+/=]{64,}(?:\n *[\w+/=]{4,}$)*/gm;

function blanked(text: string): string {
  return text.replace(/[^\s][^\n]*/g, MASK);
}

/** The scalars that `masked` hides whole. A part of one is found again by its text. */
function hiddenSpans(document: Document, node: unknown, masked: Json | undefined): Span[] {
  const target = isAlias(node) ? node.resolve(document) : node;
  if (isSeq(target)) return target.items.flatMap((item, i) => hiddenSpans(document, item, getIn(masked, [i])));
  if (isYamlMap(target))
    return target.items.flatMap(({ key, value }) => {
      const name = isScalar(key) ? key.value : undefined;
      return hiddenSpans(document, value, typeof name === "symbol" ? masked : getIn(masked, [String(name)]));
    });
  const isHidden = isScalar(target) && typeof masked === "string" && masked.startsWith(MASK);
  return isHidden && target.range ? [{ from: target.range[0], to: target.range[1] }] : [];
}

function maskParsed({ text, documents }: ParsedYaml, mask: MaskValue, known: readonly string[]): MaskedFile {
  const spans: Span[] = [];
  const found = collectSecrets((masker) => {
    for (const { document, value } of documents) {
      spans.push(...hiddenSpans(document, document.contents, mask(value as Json, masker)));
      // A value that a repeated key overrides is not in the parsed result, but is still in the text.
      const pairs = isYamlMap(document.contents) ? document.contents.items : [];
      if (!isMap(value) || pairs.length === Object.keys(value).length) continue;
      for (const { key, value: node } of pairs) {
        if (!isScalar(key) || !isNode(node)) continue;
        const [name, own] = [String(key.value), node.toJS(document, { maxAliasCount: YAML_LIMITS.aliases }) as Json];
        const kinds = pairs.filter((pair) => String(pair.key) === "kind").map((pair) => String(pair.value));
        const kind = kinds.includes("Secret") ? "Secret" : (value.kind ?? null);
        spans.push(...hiddenSpans(document, node, getIn(mask({ kind, [name]: own }, masker), [name])));
      }
    }
  });
  let [result, at] = ["", 0];
  for (const { from, to } of spans.sort((a, b) => a.from - b.from)) {
    if (from < at) continue;
    result += text.slice(at, from) + blanked(text.slice(from, to));
    at = to;
  }
  const secrets = [...found, ...known];
  return { text: knowingMasker(secrets).text((result + text.slice(at)).replace(ARCHIVE, blanked)), secrets };
}

/** Masks the lines after the last document that parses, where nothing is known of a line but its look. */
function maskUnparsed(parsed: ParsedYaml, file: MaskedFile, mask: (lines: string[]) => string[]): MaskedFile {
  if (!parsed.problem) return file;
  const sound = parsed.text.slice(0, parsed.documents.at(-1)?.document.range[2] ?? 0).split("\n").length - 1;
  const lines = file.text.split("\n");
  return { ...file, text: [...lines.slice(0, sound), ...mask(lines.slice(sound))].join("\n") };
}

/** Keeps the key of a line, if it plainly has one. */
function keyOnly(line: string): string {
  const [head = ""] = /^[\s#-]*(?:["']?[\w./+-]{1,80}["']?:(?:\s+|$))?/.exec(line) ?? [];
  return head + blanked(line.slice(head.length));
}

function maskBrokenManifest(lines: string[]): string[] {
  const documents = lines.join("\n").split(/^(?=---)/m);
  const masked = documents.map((document) => {
    const mask = /\bkind\W+Secret\b/i.test(document)
      ? (line: string): string => (/^(?:apiVersion|kind|type):|^\s+name(?:space)?:/.test(line) ? line : keyOnly(line))
      : maskSourceLine;
    return document.split("\n").map(mask).join("\n");
  });
  return masked.join("").split("\n");
}

function maskManifestValue(value: Json, masker: Masker): Json {
  if (!isMap(value)) return maskTree(value, masker);
  if (Array.isArray(value.items)) return { items: value.items.map((item) => maskManifestValue(item, masker)) };
  const { spec, data } = value;
  // A Secret's values are used in plain elsewhere.
  if (value.kind === "Secret")
    for (const one of stringsIn(data ?? null)) masker.hide(Buffer.from(one, "base64").toString());
  // Unpacking a chart to mask it takes long, and the archive is left out anyway.
  return maskObject(
    isMap(spec) && spec.chartContent ? { ...value, spec: { ...spec, chartContent: MASK } } : value,
    masker,
  );
}

export function maskManifestFile(parsed: ParsedYaml, known: readonly string[] = []): MaskedFile {
  const file = maskUnparsed(parsed, maskParsed(parsed, maskManifestValue, known), maskBrokenManifest);
  // Values that do not parse are as little known as a file that does not.
  const hasBrokenValues = parsed.documents.some(({ value }) => {
    const content = getIn(value, ["spec", "valuesContent"]);
    return typeof content === "string" && parseValues(content).problem;
  });
  return hasBrokenValues ? { ...file, text: file.text.split("\n").map(maskSourceLine).join("\n") } : file;
}

/**
 * For config.yaml and registries.yaml, where a misspelt key may hold a password: a value is shown only under a key that
 * `isPublic` vouches for.
 */
export function maskSettingsFile(
  parsed: ParsedYaml,
  isPublic: (key: string) => boolean,
  known: readonly string[] = [],
): MaskedFile {
  const mask = (value: Json, masker: Masker, isShown = false): Json => {
    if (!isMap(value)) return maskTree(value, masker, !isShown);
    return mapValues(value, (child, key) => mask(child, masker, isPublic(key)));
  };
  // Where nothing parses, a line that still looks like a setting tells of its secret.
  const loose = [...(parsed.problem ? parsed.text.matchAll(/^\s*([\w-]+): +["']?([^\s"']+)["']?$/gm) : [])];
  const file = maskParsed(parsed, mask, [
    ...known,
    ...loose.flatMap(([, key = "", value = ""]) => (isPublic(key) ? [] : value)),
  ]);
  const keyOf = (line: string): string | undefined => /^[\s#{]*["']?([\w+-]+)["']?\s*[:=]/.exec(line)?.[1];
  const withoutBroken = maskUnparsed(parsed, file, (lines) => {
    let isInList = false;
    return lines.map((line) => {
      const key = keyOf(line);
      if (key) isInList = isPublic(key);
      const isShown = isInList && (key !== undefined || /^\s*- /.test(line)) && !/,\s*["']?[\w-]+["']?\s*:/.test(line);
      return isShown ? line : keyOnly(line);
    });
  });
  // An old token is often kept as a comment.
  const maskComment = (comment: string): string => {
    const key = keyOf(comment);
    return key && /^#\s*[\w+-]+\s*[:=](?!\/\/)\s*\S+\s*$/.test(comment) && !isPublic(key) ? keyOnly(comment) : comment;
  };
  return { ...file, text: withoutBroken.text.replace(/(?<=^|\s)#.*/gm, maskComment) };
}
