import { LRUCache } from "lru-cache";
import { createHash } from "node:crypto";
import { unique } from "@/lib/kube/collections";
import { asJson, getIn, isMap, stringsIn } from "@/lib/kube/json";
import type { Json, JsonMap } from "@/lib/kube/types";
import { fromBase64, type Release } from "./record";
import type { Files } from "./tar";
import { markReads } from "./template/reads";
import { placeFromJson } from "./template/stored";
import { ANY, type Place, placeAt } from "./template/value";
import { parseValues } from "./values";

/** Which values a chart declares or reads. */
export type ValueUse = Place;

const SCHEMA_TYPES: Record<string, Place["declared"]> = {
  object: "map",
  array: "list",
  boolean: "boolean",
  string: "scalar",
  number: "scalar",
  integer: "scalar",
};

/** Numbers and text are one type: charts print both alike, and a masked number is text. */
export function typeOf(value: Json): NonNullable<Place["declared"]> {
  if (typeof value === "object") return value === null ? "any" : Array.isArray(value) ? "list" : "map";
  return typeof value === "boolean" ? "boolean" : "scalar";
}

function declareDefaults(place: Place, value: Json): void {
  place.declared = typeOf(value);
  if (Array.isArray(value)) for (const item of value) declareDefaults(placeAt(place, ANY), item);
  else if (isMap(value)) for (const [key, child] of Object.entries(value)) declareDefaults(placeAt(place, key), child);
}

function declareSchema(place: Place, schema: Json | undefined): void {
  if ((place.declared ?? "any") === "any") place.declared = SCHEMA_TYPES[String(getIn(schema, ["type"]))] ?? "any";
  const [properties, items] = [getIn(schema, ["properties"]), getIn(schema, ["items"])];
  for (const [key, child] of Object.entries(isMap(properties) ? properties : {}))
    declareSchema(placeAt(place, key), child);
  if (isMap(items)) declareSchema(placeAt(place, ANY), items);
}

function parseSchema(text = ""): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return null;
  }
}

/** A subchart that Chart.yaml does not list shows only in what it rendered. */
function renderedSubchartsOf({ manifest, hooks }: Pick<Release, "manifest" | "hooks">): string[] {
  const sources = [manifest, ...(hooks ?? []).map((hook) => `# Source: ${String(hook.path)}`)];
  const matches = sources.flatMap((text) => [...(text ?? "").matchAll(/^# Source: [^/\n]+\/charts\/([^/\n]+)\//gm)]);
  return unique(matches.map(([, name = ""]) => name));
}

/** The texts among these that could read values, if the chart gives them to `tpl`. */
export function snippetsAmong(texts: string[]): string[] {
  return texts.filter((text) => text.includes("{{") && /\bValues\b|\b(?:include|template) +"/.test(text));
}

/** Nothing is asked about what lies under a whole value, and a fleet's releases stay in memory. */
function prune(place: Place): void {
  if (place.isWhole) delete place.keys;
  for (const child of place.keys?.values() ?? []) prune(child);
}

interface ChartParts {
  /** Chart.yaml. */
  metadata?: Json;
  /** Every other file, by its path. */
  files: [path: string, text: string][];
  values: JsonMap;
  schema?: string;
  /** Those that Chart.yaml may not list. */
  subcharts: string[];
}

function valueUseOfParts({ metadata, files, values, schema, subcharts }: ChartParts): ValueUse {
  const isTemplate = (path: string): boolean => /^templates\/|^charts\/[^/]+\/templates\/(?:.*\/)?_/.test(path);
  const templates = files.filter(([path]) => isTemplate(path));
  const others = files.filter(([path]) => !isTemplate(path) && !/^charts\/|\.md$/i.test(path));
  const root: Place = {};
  declareDefaults(root, values);
  declareSchema(root, parseSchema(schema));
  markReads(root, {
    name: stringsIn(getIn(metadata, ["name"]) ?? null)[0],
    templates,
    snippets: snippetsAmong([...others.map(([, text]) => text), ...stringsIn(values)]),
  });
  root.isOpen ||= !templates.some(([path]) => path.startsWith("templates/"));

  const dependencies = Object.values(getIn(metadata, ["dependencies"]) ?? []);
  const textsAt = (field: string): string[] => dependencies.flatMap((one) => stringsIn(getIn(one, [field]) ?? null));
  for (const key of ["global", "tags", ...textsAt("name"), ...textsAt("alias"), ...subcharts])
    placeAt(root, key).isOpen = true;
  for (const condition of textsAt("condition").flatMap((list) => list.split(",")))
    condition.trim().split(".").reduce(placeAt, root).isWhole = true;
  prune(root);
  return root;
}

/** The revisions of a release, and often several releases, hold the same chart. */
const known = new LRUCache<string, ValueUse>({ max: 32 });

export function valueUseOf(release: Pick<Release, "chart" | "manifest" | "hooks" | "refloatValueUse">): ValueUse {
  const stored = release.refloatValueUse ? placeFromJson(release.refloatValueUse) : undefined;
  if (stored) return stored;
  const { metadata, templates, files, values, schema } = release.chart ?? {};
  const subcharts = renderedSubchartsOf(release);
  // A README is never read, and is often the largest file.
  const read = [...(templates ?? []), ...(files ?? []).filter(({ name }) => !/\.md$/i.test(name))];
  const hash = createHash("sha256").update(JSON.stringify([metadata, values, subcharts, read.map(({ name }) => name)]));
  for (const data of [schema, ...read.map((file) => file.data)]) hash.update(data ?? "", "latin1").update("\n");
  const key = hash.digest("hex");
  // A substring keeps its whole parent alive; the copy lets the templates go.
  const use =
    known.get(key) ??
    structuredClone(
      valueUseOfParts({
        metadata: asJson(metadata ?? {}),
        files: read.map(({ name, data }) => [name, fromBase64(data)]),
        values: values ?? {},
        schema: fromBase64(schema),
        subcharts,
      }),
    );
  known.set(key, use);
  return use;
}

/** Unlike a release, an archive holds its subcharts, and so the named templates of a library. */
export function valueUseOfArchive(files: Files, values: JsonMap): ValueUse {
  const textOf = (path: string): string => files.get(path)?.toString() ?? "";
  const paths = [...files.keys()].filter((path) => !/^values\.(yaml|schema\.json)$/.test(path));
  return valueUseOfParts({
    metadata: { ...parseValues(textOf("Chart.yaml")).values, ...parseValues(textOf("requirements.yaml")).values },
    files: paths.map((path) => [path, textOf(path)]),
    values,
    schema: textOf("values.schema.json"),
    subcharts: paths.flatMap((path) => /^charts\/([^/]+?)(?:\/|-v?\d+\.[^/]*\.tgz$|\.tgz$)/.exec(path)?.[1] ?? []),
  });
}
