import { archiveFactsOf } from "@/lib/helm/archive";
import { getIn, isMap } from "@/lib/kube/json";
import { parseDuration } from "@/lib/kube/time";
import type { HelmChart, JsonMap, Schema } from "@/lib/kube/types";
import { BUILTIN_SCHEMAS } from "./builtin-schema";
import { type HelmEntry, textAt } from "./objects";
import { type AtPath, fieldNameOf, type Problem } from "./problem";
import { schemaAt } from "./schema-at";
import { checkSchema, isMisspelt } from "./schema-check";
import { SPEC_CHECKS, type SpecCode } from "./spec-checks";

/** The fields without which a check would fire in error. A misspelt or wrongly typed one has its own message. */
const NEEDED_FIELDS: Partial<Record<SpecCode, string[]>> = {
  "chart-source-missing": ["chart", "chartContent"],
  "chart-not-found": ["repo"],
};

/** The shared checks of the spec, and those of faults that no longer show once the object is applied. */
export function declarationFaults(entry: HelmEntry, schema: Schema): Problem<AtPath>[] {
  const spec = isMap(entry.value.spec) ? entry.value.spec : {};
  const chart = chartOf(entry, spec);
  const isFaulty = (key: string): boolean => typeof (spec[key] ?? "") !== "string" || isMisspelt(spec, schema, key);
  const check = (code: SpecCode): Problem<AtPath>[] => {
    const found = SPEC_CHECKS[code](chart);
    if (!found || NEEDED_FIELDS[code]?.some(isFaulty)) return [];
    const { summary, isLikelyOnly, ...fault } = found;
    return [{ ...fault, code, message: `${summary}.` }];
  };
  const shared = [...valuesFaults(spec), ...skippedSecretFaults(spec), ...policyFaults(spec, schema)];
  if (entry.kind === "HelmChartConfig") return [...check("values-unparsable"), ...shared];
  return [
    ...(Object.keys(SPEC_CHECKS) as SpecCode[]).flatMap(check),
    ...shared,
    ...curlyQuoteFaults(spec),
    ...timeoutFaults(spec),
    ...setFaults(spec),
  ];
}

/** The entry's text fields, in the form in which a rule sees a live object. */
function chartOf({ value, kind }: HelmEntry, spec: JsonMap): HelmChart {
  const textsOf = (map: unknown): Record<string, string> =>
    Object.fromEntries(Object.keys(isMap(map) ? map : {}).map((key) => [key, textAt(map, key)]));
  const content = textAt(spec, "chartContent");
  return {
    apiVersion: textAt(value, "apiVersion"),
    kind,
    metadata: {
      name: textAt(value, "metadata", "name"),
      annotations: textsOf(getIn(value, ["metadata", "annotations"])),
    },
    spec: textsOf(spec),
    facts: { archive: content ? archiveFactsOf(content) : undefined },
  };
}

/** A word processor's quotes are part of the value to YAML. Other fields refuse them by their own rules. */
function curlyQuoteFaults(spec: JsonMap): Problem<AtPath>[] {
  return ["chart", "version"]
    .filter((key) => /^[“”‘’]/.test(textAt(spec, key)))
    .map((key) => ({
      path: ["spec", key],
      code: "field-invalid",
      message: `These curly quotes become part of ${key}.`,
      suggestion: "Type straight quotes in their place.",
    }));
}

function valuesFaults({ values }: JsonMap): Problem<AtPath>[] {
  if (isMap(values ?? {})) return [];
  const suggestion = "The text of a values file belongs in valuesContent.";
  return [{ path: ["spec", "values"], code: "field-invalid", message: "values must be a mapping.", suggestion }];
}

function skippedSecretFaults({ valuesSecrets }: JsonMap): Problem<AtPath>[] {
  const schema = schemaAt(BUILTIN_SCHEMAS.HelmChart, ["valuesSecrets", 0]) ?? {};
  return (Array.isArray(valuesSecrets) ? valuesSecrets : []).flatMap((secret, i): Problem<AtPath>[] => {
    if (!isMap(secret) || isMisspelt(secret, schema, "keys")) return [];
    const keys = secret.keys ?? [];
    if (!Array.isArray(keys) || keys.length > 0) return [];
    return [
      {
        path: ["spec", "valuesSecrets", i],
        severity: "warning",
        code: "field-invalid",
        message: "This Secret lists no keys, so the controller skips it.",
        suggestion: "Add keys, with each key of the Secret that holds a values file.",
      },
    ];
  });
}

/** An old CRD takes any policy, and the Job then fails on it. */
function policyFaults(spec: JsonMap, schema: Schema): Problem<AtPath>[] {
  const failurePolicy = textAt(spec, "failurePolicy");
  if (!failurePolicy || schemaAt(schema, ["failurePolicy"])?.enum) return [];
  return checkSchema({ spec: { failurePolicy } }, { properties: { spec: BUILTIN_SCHEMAS.HelmChart } });
}

function timeoutFaults(spec: JsonMap): Problem<AtPath>[] {
  const timeout = textAt(spec, "timeout");
  if (timeout === "" || parseDuration(timeout) !== undefined) return [];
  const suggestion = "Write a number and s, m or h, as in 300s or 1h30m.";
  return [{ path: ["spec", "timeout"], code: "field-invalid", message: "timeout is not a duration.", suggestion }];
}

function setFaults({ set }: JsonMap): Problem<AtPath>[] {
  return Object.entries(isMap(set) ? set : {})
    .filter(([, value]) => value === null)
    .map(([key]) => ({
      path: ["spec", "set", key],
      part: "key",
      severity: "warning",
      code: "field-invalid",
      message: `${fieldNameOf([key])} has no value, so it does not reach Helm as null.`,
      suggestion: 'Write "null" to remove the chart\'s default, or "" for empty text.',
    }));
}
