import { getIn, isMap } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";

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

export function splitDocuments(manifest: string): string[] {
  return manifest.split(/^---[ \t]*(?:#.*)?\r?$\n?/m).filter((document) => /^[ \t]*[^#\s]/m.test(document));
}

export function parseDocument(document: string): JsonMap | undefined {
  const value = parseYaml(document).documents[0]?.value;
  return isMap(value) ? value : undefined;
}

const HEADER_FIELDS = /^(?:apiVersion|kind|metadata):.*(?:\n(?:[ \t#].*)?$)*/gm;

/** Parses only the header: CRDs run to megabytes, and their bodies are not needed here. */
export function identify(document: string): RenderedObject | undefined {
  const header = parseDocument(document.match(HEADER_FIELDS)?.join("\n") ?? "");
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
