import { ignoredSettingsOf } from "@/lib/helm/ignored-settings";
import { type Layer, mergeLayers, valuesContentOf } from "@/lib/helm/layers";
import type { ValueUse } from "@/lib/helm/value-use";
import { coalesceValues } from "@/lib/helm/values";
import { formatPath, getIn, jsonEqual, type Path } from "@/lib/kube/json";
import type { HelmChart, JsonMap } from "@/lib/kube/types";
import { type AtPath, fieldNameOf, type Problem } from "./problem";
import { type Location, locatorOf } from "./value-location";
import { checkValuesSchema, type ValuesViolation } from "./values-schema";

/** Holds an object's values to its chart: the chart's schema, and the keys that its templates read. */

/** What a chart itself says about its values. Nothing here is masked. */
export interface KnownChart {
  values: JsonMap;
  schema?: string;
  use: ValueUse;
  /** The user's values in a release that Helm made of it. */
  applied?: JsonMap;
}

export interface GivenValues {
  /** Those of the object and of its partner, lowest first. */
  layers: Layer[];
  /** No config or Secret that cannot be seen adds to them. */
  isComplete: boolean;
}

/** Another tool puts the real value here, which may be of any type. */
const PLACEHOLDER = /[$%]\{|\{\{|^\$\w+$/;
const MAX_FAULTS = 100;

/** A key that is not a plain name may be a stray secret. */
function nameOf(path: Path): string {
  return path.every((key) => /^[\w./-]{1,80}$/.test(String(key))) ? formatPath(path) : fieldNameOf(path).toLowerCase();
}

function violationsOf({ schema, values: defaults, use, applied }: KnownChart, given: GivenValues): ValuesViolation[] {
  if (!schema) return [];
  const values = mergeLayers(given.layers);
  const check = (user: JsonMap): ValuesViolation[] => checkValuesSchema(schema, coalesceValues(defaults, user));
  const violations = check(values);
  // Helm has accepted these, so the fault is in what cannot be seen here.
  const accepted = applied && violations.length > 0 ? check(applied) : [];
  return violations.filter((violation) => {
    const value = getIn(values, violation.path);
    if (accepted.some((one) => jsonEqual(one, violation))) return false;
    if (value !== undefined) return typeof value !== "string" || !PLACEHOLDER.test(value);
    // A missing key may be among a subchart's defaults.
    return given.isComplete && !use.keys?.get(String(violation.path[0]))?.isOpen;
  });
}

export function valuesFaults(object: HelmChart, given: GivenValues, chart: KnownChart): Problem<AtPath>[] {
  if (valuesContentOf(object).problem) return [];
  const locate = locatorOf(object);
  const values = mergeLayers(given.layers);
  const violations = violationsOf(chart, given).slice(0, MAX_FAULTS);

  const refused = violations.flatMap(({ path, message }): Problem<AtPath>[] => {
    const isMissing = getIn(values, path) === undefined;
    const atParent = isMissing && path.length > 1 ? locate(path.slice(0, -1)) : undefined;
    const atSpec: Location | undefined = isMissing || path.length === 0 ? { path: ["spec"], part: "key" } : undefined;
    const location = (path.length > 0 ? locate(path) : undefined) ?? atParent ?? atSpec;
    const what = path.length > 0 ? nameOf(path) : "the values";
    return location
      ? [{ ...location, code: "values-schema-violation", message: `The chart's schema refuses ${what}. ${message}` }]
      : [];
  });
  const ignored = ignoredSettingsOf([object], values, chart.use)
    .filter(({ path }) => !violations.some((violation) => jsonEqual(violation.path, path)))
    .slice(0, MAX_FAULTS)
    .flatMap(({ path, suggestion }): Problem<AtPath>[] => {
      const location = locate(path);
      const remark = {
        severity: "warning",
        code: "values-ignored",
        message: `The chart ignores ${nameOf(path)}.`,
        suggestion: suggestion && `Did you mean ${formatPath(suggestion)}?`,
      } as const;
      return location ? [{ ...location, ...remark }] : [];
    });
  return [...refused, ...ignored];
}
