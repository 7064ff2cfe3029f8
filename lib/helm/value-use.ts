import { unique } from "@/lib/kube/collections";
import { getIn, isMap, keysOfBoth, mapValues, startsWithPath } from "@/lib/kube/json";
import { isTypo, nearest } from "@/lib/kube/nearest";
import type { Json, JsonMap } from "@/lib/kube/types";
import { fromBase64, type Release } from "./record";

/** Which values a chart declares or reads. */
export interface ValueUse {
  /** The keys of its defaults and schema, with every leaf as null. */
  declared: JsonMap;
  /** Each `.Values.a.b` of its templates. All that lies under one counts as read. */
  reads: string[][];
  /** Keys that belong to subcharts. */
  delegated: string[];
  /** Some reads cannot be seen: `.Values` is passed around whole, or a library chart does the reading. */
  isPartial: boolean;
}

export interface IgnoredValue {
  path: string[];
  suggestion?: string[];
}

const VALUES_READ = /\.Values((?:\.\w+)*)/g;

function readsIn(text: string): string[][] {
  return unique([...text.matchAll(VALUES_READ)].map(([, path = ""]) => path)).map((path) => path.split(".").slice(1));
}

/** A named template that the chart includes and does not define lives in a library chart. A computed name may. */
function usesForeignTemplate(text: string): boolean {
  const namesAfter = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name = ""]) => name);
  const defined = new Set(namesAfter(/\b(?:define|block) +"([\w.-]+)"/g));
  if (/\binclude +(?:\$\w|\.\w|\((?![^)\n]{0,80}\.Template\.))/.test(text)) return true;
  return namesAfter(/\b(?:include|template) +"([\w.-]+)"/g).some((name) => !defined.has(name));
}

function keysOnly(value: Json | undefined): Json {
  return isMap(value) ? mapValues(value, keysOnly) : null;
}

function withSchemaKeys(declared: Json | undefined, schema: Json | undefined): Json {
  const properties = getIn(schema, ["properties"]);
  const extra = getIn(schema, ["additionalProperties"]);
  if (isMap(extra) || getIn(schema, ["patternProperties"])) return null;
  if (!isMap(properties)) return declared ?? null;
  const own = isMap(declared) ? declared : {};
  return Object.fromEntries(
    keysOfBoth(own, properties).map((key) => [key, withSchemaKeys(getIn(own, [key]), getIn(properties, [key]))]),
  );
}

function parseSchema(encoded: string | null | undefined): Json {
  try {
    return encoded ? (JSON.parse(fromBase64(encoded)) as Json) : null;
  } catch {
    return null;
  }
}

/** A subchart that Chart.yaml does not list shows only in what it rendered. */
function renderedSubchartsOf({ manifest, hooks }: Release): string[] {
  const sources = [manifest, ...(hooks ?? []).map((hook) => `# Source: ${String(hook.path)}`)].join("\n");
  return unique([...sources.matchAll(/^# Source: [^/\n]+\/charts\/([^/\n]+)\//gm)].map(([, name = ""]) => name));
}

export function valueUseOf(release: Release): ValueUse {
  const { chart } = release;
  const sources = [...(chart?.templates ?? []), ...(chart?.files ?? []).filter(({ name }) => !/\.md$/i.test(name))];
  const text = [...sources.map(({ data }) => fromBase64(data)), JSON.stringify(chart?.values ?? {})].join("\n");
  const reads = readsIn(text);
  const dependencies = chart?.metadata?.dependencies ?? [];
  const subcharts = [
    ...dependencies.flatMap(({ name, alias }) => alias || name || []),
    ...renderedSubchartsOf(release),
  ];
  const passesValuesOn = reads.some((path) => path.length === 0) || text.includes('"Values"');
  const declared = withSchemaKeys(keysOnly(chart?.values ?? {}), parseSchema(chart?.schema));
  return {
    declared: isMap(declared) ? declared : {},
    reads: [
      ...reads.filter((path) => path.length > 0),
      ...dependencies.flatMap(({ condition }) => condition?.split(",").map((path) => path.trim().split(".")) ?? []),
    ],
    delegated: unique(["global", "tags", ...subcharts]),
    isPartial: !chart?.templates?.length || passesValuesOn || usesForeignTemplate(text),
  };
}

/** The user's keys that have no effect. Silent wherever a map is free-form or a read may be hidden. */
export function ignoredValuesOf(values: JsonMap, use: ValueUse): IgnoredValue[] {
  // Values can read one another through `tpl`.
  const reads = [...use.reads, ...readsIn(JSON.stringify(values)).filter((path) => path.length > 0)];

  const walk = (given: JsonMap, declared: JsonMap, parent: string[]): IgnoredValue[] =>
    Object.entries(given).flatMap(([key, value]): IgnoredValue[] => {
      const path = [...parent, key];
      const isScratch = parent.length === 0 && (use.delegated.includes(key) || /^(x-|[._])/.test(key));
      if (value === null || isScratch || reads.some((read) => startsWithPath(path, read))) return [];
      const known = getIn(declared, [key]);
      if (isMap(known)) return isMap(value) && Object.keys(known).length > 0 ? walk(value, known, path) : [];
      if (known !== undefined || reads.some((read) => startsWithPath(read, path))) return [];

      const siblings = [
        ...Object.keys(declared),
        ...reads.flatMap((read) => (startsWithPath(read, parent) ? (read[parent.length] ?? []) : [])),
      ];
      const dotted = dottedPath(path, use.declared);
      const misspelt = misspeltPath(path, siblings, given);
      // `fullnameOverride` beside `nameOverride` is no slip, and a library chart may well read it.
      const isCertain = dotted ?? (misspelt && isTypo(key, misspelt.at(-1) ?? ""));
      if (use.isPartial && !(isCertain && parent.length === 0)) return [];
      // Helm leaves a subchart that is switched off out of the record, and with it the condition that did so.
      const mayBeSwitch = [value, getIn(value, ["enabled"]), getIn(given, ["enabled"])].includes(false);
      if (mayBeSwitch && !isCertain) return [];
      return [{ path, suggestion: dotted ?? misspelt ?? nestedPath(key, use.declared) }];
    });
  return walk(values, use.declared, []);
}

/** `image.tag: x` written as one key. */
function dottedPath(path: string[], declared: JsonMap): string[] | undefined {
  const split = path.flatMap((key) => key.split("."));
  return split.length > path.length && getIn(declared, split.slice(0, path.length)) !== undefined ? split : undefined;
}

function misspeltPath(path: string[], siblings: string[], given: JsonMap): string[] | undefined {
  const meant = nearest(
    path.at(-1) ?? "",
    siblings.filter((key) => !Object.hasOwn(given, key)),
  );
  return meant === undefined ? undefined : [...path.slice(0, -1), meant];
}

/** The shallowest place where the chart has a key of this name. */
function nestedPath(key: string, declared: JsonMap): string[] | undefined {
  const queue: [string[], JsonMap][] = [[[], declared]];
  for (const [path, map] of queue) {
    if (Object.hasOwn(map, key)) return [...path, key];
    for (const [name, child] of Object.entries(map)) if (isMap(child)) queue.push([[...path, name], child]);
  }
  return undefined;
}
