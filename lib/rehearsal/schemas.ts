import { type Files, isGzip, readTarGz } from "@/lib/helm/tar";
import { coalesceValues, mergeValues, parseValues } from "@/lib/helm/values";
import { threaded } from "@/lib/kube/threaded";
import { bounded } from "@/lib/kube/bounded";
import { groupBy } from "@/lib/kube/collections";
import { isFailure } from "@/lib/kube/failure";
import { getIn, isMap, type Path } from "@/lib/kube/json";
import { SECOND } from "@/lib/kube/time";
import type { Json, JsonMap } from "@/lib/kube/types";
import { violationsOfSchema } from "@/lib/manifest/values-schema";
import type { HelmError } from "./run";

/** Helm is told to skip the schemas of a chart and its subcharts, so they are checked here. */

interface Chart {
  files: Files;
  /** The key under which its parent holds its values. */
  key: string;
  declared?: JsonMap;
}

export interface Checked {
  errors: HelmError[];
  unchecked: string[];
}

const MAX_SUBCHART_BYTES = 32 * 2 ** 20;
const MAX_DEPTH = 5;

/** One chart is checked with many values, and its defaults can take longer to parse than Helm takes to render. */
const parsed = new WeakMap<Buffer, JsonMap>();

function mapIn(files: Files, path: string): JsonMap {
  const file = files.get(path);
  if (file && !parsed.has(file)) parsed.set(file, parseValues(file.toString()).values ?? {});
  return (file && parsed.get(file)) ?? {};
}

function mapAt(value: Json | undefined, key: string): JsonMap {
  const child = getIn(value, [key]);
  return isMap(child) ? child : {};
}

function subchartsOf(files: Files): Chart[] {
  const inside = [...files].filter(([path]) => /^charts\/[^_.]/.test(path));
  if (inside.length === 0) return [];
  const requirements = { ...mapIn(files, "Chart.yaml"), ...mapIn(files, "requirements.yaml") }.dependencies;
  const dependencies = Array.isArray(requirements) ? requirements.filter(isMap) : [];
  return [...groupBy(inside, ([path]) => path.split("/")[1]).values()].flatMap((entries): Chart[] => {
    const [[path, body]] = entries;
    const isPacked = path.split("/").length === 2 && isGzip(body);
    const listed = isPacked ? [...readTarGz(body, MAX_SUBCHART_BYTES, `The subchart ${path}`)] : entries;
    const own: Files = new Map(
      listed.map(([name, content]) => [
        name
          .split("/")
          .slice(isPacked ? 1 : 2)
          .join("/"),
        content,
      ]),
    );
    const { name } = mapIn(own, "Chart.yaml");
    const uses = dependencies.filter((one) => one.name === name);
    if (uses.length === 0) return name ? [{ files: own, key: String(name) }] : [];
    return uses.map((declared) => ({ files: own, key: String(declared.alias || name), declared }));
  });
}

/** The first condition that has a value decides. Without one, any tag that is on beats those that are off. */
function isEnabled({ declared }: Chart, values: JsonMap, tags: JsonMap): boolean {
  const conditions = String(declared?.condition ?? "").split(",");
  const decided = conditions
    .map((path) => getIn(values, path.trim().split(".")))
    .find((one) => typeof one === "boolean");
  const set = (Array.isArray(declared?.tags) ? declared.tags : []).map((tag) => getIn(tags, [String(tag)]));
  return decided ?? (set.includes(true) || !set.includes(false));
}

function check(files: Files, given: JsonMap, at: Path, topTags?: JsonMap): Checked & { values: JsonMap } {
  const own = coalesceValues(mapIn(files, "values.yaml"), given);
  const tags = topTags ?? mapAt(own, "tags");
  const subcharts = (at.length < MAX_DEPTH ? subchartsOf(files) : []).map((chart) => {
    const handed = mapAt(own, chart.key);
    const global = mergeValues(mapAt(handed, "global"), mapAt(own, "global"));
    return { chart, ...check(chart.files, { ...handed, global }, [...at, chart.key], tags) };
  });
  const withValuesOf = (some: typeof subcharts): JsonMap => ({
    ...own,
    ...Object.fromEntries(some.map(({ chart, values }) => [chart.key, values])),
  });
  const enabled = subcharts.filter(({ chart }) => isEnabled(chart, withValuesOf(subcharts), tags));
  const values = withValuesOf(enabled);
  const schema = files.get("values.schema.json")?.toString();
  const violations = schema ? violationsOfSchema(schema, values) : [];
  const errors = (violations ?? []).map(({ path, message }): HelmError => {
    const valuePath = [...at, ...path];
    const violation = `at '${valuePath.map((key) => `/${key}`).join("")}': ${message}`;
    return {
      message: `values don't meet the specifications of the schema(s):\n- ${violation}`,
      valuePath,
      failsRelease: false,
    };
  });
  const whose = at.length > 0 ? `the subchart ${at.join(".")}` : "the chart";
  const unusable = `The values schema of ${whose} refers to a file or an address, or cannot be read. The Job's Helm follows such a reference, and fails if it cannot.`;
  return {
    values,
    errors: [...errors, ...enabled.flatMap((one) => one.errors)],
    unchecked: [...(violations ? [] : [unusable]), ...enabled.flatMap((one) => one.unchecked)],
  };
}

export function checkSchemas(files: Files, values: JsonMap): Checked {
  const hasAny = [...files.keys()].some((path) => /(^|\/)values\.schema\.json$|^charts\/.*\.tgz$/.test(path));
  if (!hasAny) return { errors: [], unchecked: [] };
  try {
    return bounded("Checking it", () => check(files, values, []), 10 * SECOND);
  } catch (error) {
    if (!isFailure(error)) throw error;
    return { errors: [], unchecked: [`The values were not held to the chart's schema. ${error.message}`] };
  }
}

/** A Buffer reaches another thread as plain bytes. */
export const checkSchemasOnThread = threaded(
  "Checking the schemas",
  (files: Map<string, Uint8Array>, values: JsonMap) =>
    checkSchemas(new Map([...files].map(([path, bytes]) => [path, Buffer.from(bytes)])), values),
);
