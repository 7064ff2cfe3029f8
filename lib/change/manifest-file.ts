import { isWithheld } from "@/lib/helm/values";
import { BUILTIN_SCHEMAS, type SpecSchemas } from "@/lib/manifest/builtin-schema";
import { applyCommandFor } from "@/lib/manifest/lint";
import { schemaAt } from "@/lib/manifest/schema-at";
import { createHash } from "node:crypto";
import { fileNameOf } from "@/lib/diagnose/subjects/addon";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap, jsonEqual } from "@/lib/kube/json";
import { ADDON_NAMESPACE, addonOf } from "@/lib/kube/marks";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import { disabledComponentsOf, distributionOf, isRancherFile, manifestsDirOf } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import type { ClusterView } from "@/lib/kube/state";
import type { Addon, JsonMap, Schema } from "@/lib/kube/types";
import { textAt } from "@/lib/manifest/objects";
import { MASK } from "@/lib/redact/text";
import { normalizeText } from "@/lib/yaml/decode";
import { parseYaml } from "@/lib/yaml/parse";
import { setInYaml } from "@/lib/yaml/write";
import { entriesFor, withObjectEdit } from "./files/edit-object";

/** The editor's text as a file to download, under a name that can do no harm on a server. */
export interface ManifestFile {
  fileName: string;
  content: string;
  advice: string;
  /** The path of the file that defines the object. Pasting that file gives it back whole, with the change. */
  definedIn?: string;
}

interface Input {
  text: string;
  /** The text that the editor opened with. */
  base?: string;
  /** The server's file, pasted. */
  original?: string;
  /** The cluster's own. */
  schemas?: SpecSchemas;
}

const NAMESPACE = ["metadata", "namespace"];

/** Names that a new file must not take: it would share an Addon and prune its objects, or be deleted as disabled. */
export function takenFileNamesOf(view: ClusterView): string[] {
  return [
    ...view.list("Addon").map(({ metadata }) => metadata.name),
    ...view.list("Node").flatMap(disabledComponentsOf),
  ];
}

export function freeFileName(stem: string, taken: readonly string[]): string {
  const base =
    stem
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "chart";
  let name = base;
  for (let n = 2; taken.includes(name) || isPackagedName(name); n++) name = `${base}-${n}`;
  return `${name}.yaml`;
}

function objectsIn(text: string): JsonMap[] {
  const { documents, problem } = parseYaml(text);
  if (problem) throw new Failure("invalid", `Line ${problem.line}: ${problem.message}.`);
  return documents.map(({ value }) => value).filter(isMap);
}

/** The editor's object, in the namespace in which Apply would put it. */
function editedObjectIn(text: string): JsonMap {
  const [object = {}] = objectsIn(text);
  return applyMergePatch(object, { metadata: { namespace: textAt(object, ...NAMESPACE) || ADDON_NAMESPACE } });
}

/** Cuts before and after each `---` line, so that joining the parts gives the text back. */
function partsOf(text: string): string[] {
  return normalizeText(text).split(/(?<=^---.*\n)|(?=^---)/m);
}

function valueOfPart(part: string): unknown {
  return parseYaml(part).documents[0]?.value;
}

/** A server would put it in `default`. Several objects stay as they are: they cannot be applied, and may belong together. */
function withNamespace(text: string): string {
  const objects = objectsIn(text);
  if (objects.length !== 1 || textAt(objects[0], ...NAMESPACE)) return normalizeText(text);
  return partsOf(text)
    .map((part) => (isMap(valueOfPart(part)) && setInYaml(part, NAMESPACE, ADDON_NAMESPACE)) || part)
    .join("");
}

/** Pasting changes line ends and loses a byte order mark, so each such form is tried. */
function matchesChecksum(pasted: string, { spec }: Addon): boolean {
  const text = normalizeText(pasted);
  const endings = [text, text.trimEnd(), `${text.trimEnd()}\n`].flatMap((one) => [one, one.replaceAll("\n", "\r\n")]);
  return endings
    .flatMap((one) => [one, `\uFEFF${one}`])
    .some((one) => createHash("sha256").update(one).digest("hex") === spec?.checksum);
}

/**
 * The editor's first text, but with the file's own spec, so that a change that has been applied already counts too.
 * The API server's defaults, and the fields that it drops, are no change.
 */
function asFiled(opened: JsonMap, filed: unknown, schema: Schema | undefined): JsonMap {
  const entriesOf = (object: unknown): [string, JsonMap[string]][] => {
    const spec = getIn(object, ["spec"]);
    return Object.entries(isMap(spec) ? spec : {});
  };
  const defaults = entriesOf(opened).filter(([field, value]) => jsonEqual(schemaAt(schema, [field])?.default, value));
  const stored = entriesOf(filed).filter(([field, value]) => value !== null && schemaAt(schema, [field]));
  return { ...opened, spec: Object.fromEntries([...defaults, ...stored]) };
}

function withChange(original: string, opened: JsonMap, to: JsonMap, schema: Schema | undefined): string {
  const [apiVersion, kind, name] = [textAt(to, "apiVersion"), textAt(to, "kind"), textAt(to, "metadata", "name")];
  const ref = { apiVersion, kind, name, namespace: textAt(to, ...NAMESPACE) };
  const parsed = parseYaml(original);
  const [entry] = entriesFor(parsed, ref);
  if (!entry && !parsed.problem) throw new Failure("invalid", "That file does not define the object.");
  return withObjectEdit(parsed.text, { ref, from: asFiled(opened, entry?.value, schema), to }, "That file");
}

export function manifestFileOf(view: ClusterView, { text, base, original, schemas }: Input): ManifestFile {
  if (text.includes(MASK))
    throw new Failure(
      "invalid",
      `The text holds ${MASK}, which stands for a masked secret. Put the real value there first.`,
    );
  const object = editedObjectIn(text);
  if (isWithheld(textAt(object, "spec", "valuesContent")))
    throw new Failure(
      "invalid",
      "The snapshot left out these values, since they do not parse. Put the real ones there first.",
    );
  const kind = object.kind === "HelmChartConfig" ? "HelmChartConfig" : "HelmChart";
  const [name, namespace] = [String(getIn(object, ["metadata", "name"]) ?? ""), textAt(object, ...NAMESPACE)];
  const live = view.get(kind, { namespace, name });
  const owner = live && addonOf(live);
  const addon = owner ? view.get("Addon", { namespace: ADDON_NAMESPACE, name: owner }) : undefined;
  // RKE2 claims the rke2- prefix for files that hold a HelmChart.
  const fileName = freeFileName(
    kind === "HelmChart" ? name.replace(/^rke2-/, "") : `${name}-config`,
    takenFileNamesOf(view),
  );
  const file = { fileName, content: withNamespace(text) };

  if (!owner) {
    const folder = manifestsDirOf(distributionOf(view.list("Node"), view.list("Addon")) ?? "k3s");
    return {
      ...file,
      advice: `Use ${applyCommandFor(object)}, or put it in ${folder} on every server. Keep this name: a file that shares its name with another deletes that one's objects.`,
    };
  }
  const path = addon?.spec?.source ?? `the file of the Addon ${owner}`;
  const advice = `Use this copy with ${applyCommandFor(object)}, or in Git. Do not put it on a server: ${path} defines the object already, and replacing that file would delete whatever else it holds.`;
  if (!addon || isPackagedName(owner) || isRancherFile(addon) || base === undefined) return { ...file, advice };
  if (original === undefined) return { ...file, advice, definedIn: path };
  if (!matchesChecksum(original, addon)) {
    throw new Failure(
      "invalid",
      `That is not the ${fileNameOf(addon)} that the server last applied: its checksum differs.`,
      { cure: "Paste the whole file, exactly as it is on the server." },
    );
  }
  const content = withChange(original, editedObjectIn(base), object, schemas?.[kind] ?? BUILTIN_SCHEMAS[kind]);
  return {
    fileName: fileNameOf(addon),
    content,
    advice:
      content === normalizeText(original)
        ? `This is the file unchanged: it says what your text says already.`
        : `This is the whole file with your change. Replace ${path} with it on every server.`,
  };
}
