import { MAX_CHART_CONTENT_BYTES, readChartContent, writeChartContent } from "@/lib/helm/archive";
import { type Files, isGzip, readTarGz, writeTarGz } from "@/lib/helm/tar";
import { isFailure } from "@/lib/kube/failure";
import { maskSchema } from "./schema";
import type { Masker } from "./tree";
import { maskYaml } from "./values";

const MAX_SUBCHART_BYTES = 20 * 2 ** 20;
const MAX_SUBCHART_DEPTH = 4;
/** Stands in for content that is not a chart, and so cannot be masked. */
const WITHHELD_CONTENT = "@withheld: ";

/** Why the original was no chart archive, if this is what a snapshot kept of it. */
export function withheldContentError(content: string): string | undefined {
  return content.startsWith(WITHHELD_CONTENT) ? content.slice(WITHHELD_CONTENT.length) : undefined;
}

/** A CRD's schema names `password` fields without holding any, and is most of the text of a big chart. */
function maskAroundCrdSchemas(text: string, masker: Masker): string {
  const schemaKey = /^( +)openAPIV3Schema:\r?\n/gm;
  let [masked, from] = ["", 0];
  for (let key = schemaKey.exec(text); key; key = schemaKey.exec(text)) {
    const start = schemaKey.lastIndex;
    const outdented = new RegExp(`\\n {0,${key[1]?.length}}[^ \\r\\n]|$`, "g");
    outdented.lastIndex = start - 1;
    const end = Math.min((outdented.exec(text)?.index ?? 0) + 1, text.length);
    masked += masker.text(text.slice(from, start)) + text.slice(start, end);
    from = schemaKey.lastIndex = end;
  }
  return masked + masker.text(text.slice(from));
}

/** Masks one file of a chart. Undefined for a binary file, which is left out. */
export function maskChartFile(path: string, body: Buffer, masker: Masker, depth = 0): Buffer | undefined {
  if (isGzip(body) && depth < MAX_SUBCHART_DEPTH) return maskSubchart(body, masker, depth + 1);
  if (body.includes(0)) return undefined;
  const text = body.toString();
  if (/(^|\/)values\.schema\.json$/.test(path)) return Buffer.from(maskSchema(text, masker));
  if (/(^|\/)values[^/]*\.ya?ml$/.test(path)) return Buffer.from(maskYaml(text, masker));
  const holdsCrd = /^kind: ["']?CustomResourceDefinition\b/m.test(text);
  return Buffer.from(holdsCrd ? maskAroundCrdSchemas(text, masker) : masker.text(text));
}

function maskFiles(files: Files, masker: Masker, depth: number): Files {
  return new Map(
    [...files].flatMap(([path, body]) => {
      const masked = maskChartFile(path, body, masker, depth);
      return masked ? [[path, masked] as const] : [];
    }),
  );
}

function maskSubchart(body: Buffer, masker: Masker, depth: number): Buffer | undefined {
  try {
    return writeTarGz(maskFiles(readTarGz(body, MAX_SUBCHART_BYTES, "A subchart"), masker, depth));
  } catch (error) {
    if (isFailure(error, "invalid")) return undefined;
    throw error;
  }
}

/** Decodes, masks and encodes `chartContent`. */
export function maskChartContent(content: string, masker: Masker): string {
  if (content === "" || withheldContentError(content)) return content;
  try {
    const archive = readChartContent(content);
    const masked = writeChartContent({ ...archive, files: maskFiles(archive.files, masker, 0) });
    // Being too large is itself a verdict. Base64 readers skip line feeds.
    return content.length > MAX_CHART_CONTENT_BYTES ? masked.padEnd(content.length, "\n") : masked;
  } catch (error) {
    if (isFailure(error, "invalid")) return WITHHELD_CONTENT + error.message;
    throw error;
  }
}
