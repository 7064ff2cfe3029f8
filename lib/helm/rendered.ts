import { getIn, isMap } from "@/lib/kube/json";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { readYaml } from "@/lib/yaml/values";

/** One object of a release's rendered manifest. */
export interface RenderedObject {
  apiVersion: string;
  kind: string;
  name: string;
  /** Only where the template sets one. */
  namespace?: string;
  /** An uninstall spares it (`helm.sh/resource-policy: keep`). */
  isKept: boolean;
}

/** Tigera's objects have no namespace, and their workloads run in other ones than the release. */
const SPANS_NAMESPACES = /^operator\.tigera\.io\//;

/** Whether an operator made this workload for an object of the release that is installed in `home`. */
export function isMadeFor({ metadata }: KubeObject, owner: RenderedObject, home: string): boolean {
  return (
    (metadata.namespace === (owner.namespace ?? home) || SPANS_NAMESPACES.test(owner.apiVersion)) &&
    (metadata.ownerReferences ?? []).some(({ kind, name }) => kind === owner.kind && name === owner.name)
  );
}

/** These may be gone once their work is done. */
export function isShortLived({ kind }: RenderedObject): boolean {
  return kind === "Job" || kind === "Pod";
}

const SEPARATOR = /^---[ \t]*(?:#.*)?\r?$\n?/my;

/** `indexOf` passes over megabytes of CRDs many times faster than `split` with a pattern does. */
export function splitDocuments(manifest: string): string[] {
  const documents: string[] = [];
  let start = 0;
  for (let at = manifest.indexOf("---"); at !== -1; at = manifest.indexOf("---", Math.max(start, at + 3))) {
    SEPARATOR.lastIndex = at;
    if (!SEPARATOR.test(manifest)) continue;
    documents.push(manifest.slice(start, at));
    start = SEPARATOR.lastIndex;
  }
  return [...documents, manifest.slice(start)].filter((document) => /^[ \t]*[^#\s]/m.test(document));
}

export function parseDocument(document: string): JsonMap | undefined {
  const [value] = readYaml(document).values;
  return isMap(value) ? value : undefined;
}

const HEADER_FIELDS = /^(?:apiVersion|kind|metadata):.*(?:\n(?:[ \t#].*)?$)*/gm;

/** A word that YAML can only read as text, alone on its line and not continued on the next. */
const PLAIN_VALUE = /^ +(["']?)(?!(?:y|n|yes|no|on|off|true|false|null)\b["']? *$)([a-z][\w./:-]*(?<!:))\1 *$/i;

/** The value of a key at one indentation: undefined if it is absent, and null if it takes a parser to tell. */
function plainField(lines: string[], indent: string, key: string): string | null | undefined {
  const start = `${indent}${key}:`;
  const at = lines.findIndex((line) => line.startsWith(start));
  if (at === -1) return undefined;
  const isAlone = !lines[at + 1]?.startsWith(`${indent} `) && !lines.slice(at + 1).some((one) => one.startsWith(start));
  return (isAlone && PLAIN_VALUE.exec(lines[at]?.slice(start.length) ?? "")?.[2]) || null;
}

/** Nearly every header is this simple, and the parser would take most of the time of reading a release. */
function identifyPlain(header: string): RenderedObject | undefined {
  if (/resource-policy|<<|\t|\\|^ *["'?]|^ *namespace +:/m.test(header)) return undefined;
  const lines = header.split("\n").filter((line) => /^ *[^ #]/.test(line));
  const indent = /^ +(?=\w)/.exec(lines[lines.indexOf("metadata:") + 1] ?? "")?.[0];
  if (!indent) return undefined;
  const [apiVersion, kind] = [plainField(lines, "", "apiVersion"), plainField(lines, "", "kind")];
  const [name, namespace] = [plainField(lines, indent, "name"), plainField(lines, indent, "namespace")];
  return apiVersion && kind && name && namespace !== null
    ? { apiVersion, kind, name, namespace, isKept: false }
    : undefined;
}

/** Parses only the header: CRDs run to megabytes, and their bodies are not needed here. */
export function identify(document: string): RenderedObject | undefined {
  const headerText = document.match(HEADER_FIELDS)?.join("\n") ?? "";
  const plain = identifyPlain(headerText);
  if (plain) return plain;
  const header = parseDocument(headerText);
  const object = header?.kind ? header : parseDocument(document);
  const [name, namespace] = [getIn(object, ["metadata", "name"]), getIn(object, ["metadata", "namespace"])];
  if (typeof object?.kind !== "string" || !name) return undefined;
  return {
    apiVersion: String(object.apiVersion),
    kind: object.kind,
    name: String(name),
    namespace: namespace ? String(namespace) : undefined,
    isKept: getIn(object, ["metadata", "annotations", "helm.sh/resource-policy"]) === "keep",
  };
}

export function renderedObjectsOf(manifest: string): RenderedObject[] {
  return splitDocuments(manifest).flatMap((document) => identify(document) ?? []);
}

/** The images that a rendered manifest names. */
export function imagesIn(manifest: string): string[] {
  return [
    ...manifest.matchAll(/(?:^|[\s{,])"?image"?:[ \t]*["']?([\w][\w.:/@-]*)["']?(?=[ \t]*(?:[,}#]|$))/gm),
  ].flatMap(([, image]) => image ?? []);
}
