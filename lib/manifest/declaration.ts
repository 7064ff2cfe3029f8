import { MAX_CHART_CONTENT_BYTES, readChartContent } from "@/lib/helm/archive";
import { isBareName, MAX_CHART_NAME_LENGTH, namesUnknownRepo, repoFaultOf, sourceTypeOf } from "@/lib/helm/source";
import { parseValues } from "@/lib/helm/values";
import { isPresent } from "@/lib/kube/collections";
import { messageOf } from "@/lib/kube/failure";
import { parseImage } from "@/lib/kube/image";
import { getIn, isMap } from "@/lib/kube/json";
import { MARKS } from "@/lib/kube/marks";
import { formatBytes } from "@/lib/kube/text";
import { parseDuration } from "@/lib/kube/time";
import type { JsonMap, Schema } from "@/lib/kube/types";
import { BUILTIN_SCHEMAS } from "./builtin-schema";
import { type HelmEntry, textAt } from "./objects";
import { type Fault, fieldNameOf } from "./problem";
import { schemaAt } from "./schema-at";
import { checkSchema, isMisspelt } from "./schema-check";

/** What the API server accepts, but the controller or Helm cannot use. */
export function declarationFaults({ value, kind }: HelmEntry, schema: Schema): Fault[] {
  const spec = isMap(value.spec) ? value.spec : {};
  const shared = [...valuesFaults(spec), ...skippedSecretFaults(spec), ...policyFaults(spec, schema)];
  if (kind === "HelmChartConfig") return shared;
  return [
    ...shared,
    ...metadataFaults(value),
    ...curlyQuoteFaults(spec),
    sourceFault(spec, schema),
    ...jobFaults(spec),
    ...setFaults(spec),
  ].filter(isPresent);
}

/** A word processor's quotes are part of the value to YAML. Other fields refuse them by their own rules. */
function curlyQuoteFaults(spec: JsonMap): Fault[] {
  return ["chart", "version"]
    .filter((key) => /^[“”‘’]/.test(textAt(spec, key)))
    .map((key) => ({
      path: ["spec", key],
      code: "field-invalid",
      message: `These curly quotes become part of ${key}.`,
      suggestion: "Type straight quotes in their place.",
    }));
}

function valuesFaults(spec: JsonMap): Fault[] {
  const { problem } = parseValues(textAt(spec, "valuesContent"));
  return [
    problem && {
      path: ["spec", "valuesContent"],
      inner: problem,
      code: "values-unparsable",
      message: `Helm cannot read valuesContent. ${problem.message}.`,
      suggestion: /^[^\n]*: [^\n]*: [^\n]*\n?$/.test(textAt(spec, "valuesContent"))
        ? "For several lines, write valuesContent: |- since > joins them into one."
        : undefined,
    },
    !isMap(spec.values ?? {}) && {
      path: ["spec", "values"],
      code: "field-invalid",
      message: "values must be a mapping.",
      suggestion: "The text of a values file belongs in valuesContent.",
    },
  ].filter(isPresent);
}

function skippedSecretFaults({ valuesSecrets }: JsonMap): Fault[] {
  const schema = schemaAt(BUILTIN_SCHEMAS.HelmChart, ["valuesSecrets", 0]) ?? {};
  return (Array.isArray(valuesSecrets) ? valuesSecrets : []).flatMap((secret, i): Fault[] => {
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
function policyFaults(spec: JsonMap, schema: Schema): Fault[] {
  const failurePolicy = textAt(spec, "failurePolicy");
  if (!failurePolicy || schemaAt(schema, ["failurePolicy"])?.enum) return [];
  return checkSchema({ spec: { failurePolicy } }, { properties: { spec: BUILTIN_SCHEMAS.HelmChart } });
}

function metadataFaults(chart: JsonMap): Fault[] {
  const { length } = textAt(chart, "metadata", "name");
  const unmanaged = ["metadata", "annotations", MARKS.unmanaged];
  const faults: (Fault | false)[] = [
    length > MAX_CHART_NAME_LENGTH && {
      path: ["metadata", "name"],
      code: "name-too-long",
      message: `The name has ${length} characters, too many for its Job's name. No Job can be made.`,
      suggestion: `Use ${MAX_CHART_NAME_LENGTH} characters at most.`,
    },
    getIn(chart, unmanaged) !== undefined && {
      path: unmanaged,
      part: "key",
      severity: "warning",
      code: "chart-unmanaged",
      message: "The controller ignores a chart with this annotation, whatever its value.",
      suggestion: "Remove the annotation to have the chart installed.",
    },
  ];
  return faults.filter(isPresent);
}

function sourceFault(spec: JsonMap, schema: Schema): Fault | undefined {
  const source = {
    chart: textAt(spec, "chart"),
    repo: textAt(spec, "repo"),
    chartContent: textAt(spec, "chartContent"),
    jobImage: textAt(spec, "jobImage"),
  };
  // A misspelt or wrongly typed field has its own message.
  const isFaulty = (key: string): boolean => typeof (spec[key] ?? "") !== "string" || isMisspelt(spec, schema, key);
  if (source.chartContent) return contentFault(source.chartContent);
  if (sourceTypeOf({ spec: source }) === "none") {
    if (isFaulty("chart") || isFaulty("chartContent")) return undefined;
    return {
      path: ["spec"],
      part: "key",
      code: "chart-source-missing",
      message: "There is neither chart nor chartContent, so the controller ignores this HelmChart.",
      suggestion: source.repo
        ? "Add chart, with its name in the repository."
        : "Add chart and repo. To set values for a chart that exists, write kind: HelmChartConfig.",
    };
  }
  const repoFault = repoFaultOf({ spec: source });
  if (repoFault) {
    return { path: ["spec", "repo"], code: "repo-invalid", message: `${repoFault}.`, suggestion: repoAdvice(source) };
  }
  if (isFaulty("repo")) return undefined;
  if (namesUnknownRepo({ spec: source })) return unknownRepoFault(source.chart);
  if (!isBareName({ spec: source })) return undefined;
  return {
    path: ["spec", "chart"],
    code: "chart-not-found",
    message: "A bare chart name needs a repo, or Helm has nowhere to look.",
    suggestion: "Add repo, or give chart a full https:// or oci:// address.",
  };
}

function repoAdvice(spec: { chart: string; repo: string }): string {
  if (sourceTypeOf({ spec }) === "url") return "Remove repo, or give chart only its name in that repository.";
  const isOci = [spec.repo, spec.chart].some((address) => address.startsWith("oci://"));
  return isOci ? "Write chart: oci://REGISTRY/PATH/NAME, and remove repo." : "Start it with https://";
}

function unknownRepoFault(chart: string): Fault {
  const startsWithHost = /^[^/]*[.:]/.test(chart);
  return {
    path: ["spec", "chart"],
    code: "chart-not-found",
    message: "Helm takes the part before the slash for a repository's name, and the Job knows no such repository.",
    suggestion: startsWithHost
      ? `Start it with ${chart.endsWith(".tgz") ? "https://" : "oci://"}`
      : "Put the repository's address in repo, and only the chart's name in chart.",
  };
}

function contentFault(content: string): Fault | undefined {
  const path = ["spec", "chartContent"];
  if (content.length > MAX_CHART_CONTENT_BYTES) {
    return {
      path,
      code: "chart-content-too-large",
      message: `chartContent is over the ${formatBytes(MAX_CHART_CONTENT_BYTES)} that its ConfigMap can hold.`,
      suggestion: "Serve the chart from a repository, or from the server's static folder.",
    };
  }
  try {
    readChartContent(content);
    return undefined;
  } catch (error) {
    const suggestion = "Run helm package, and use what base64 -w0 prints for the .tgz.";
    return { path, code: "chart-content-invalid", message: messageOf(error), suggestion };
  }
}

function jobFaults(spec: JsonMap): Fault[] {
  const image = textAt(spec, "jobImage").trim();
  const timeout = textAt(spec, "timeout");
  return [
    !["", "v3"].includes(textAt(spec, "helmVersion")) && {
      path: ["spec", "helmVersion"],
      code: "helm-version-unsupported",
      message: "The controller accepts only v3 as helmVersion.",
      suggestion: "Remove the field.",
    },
    image !== "" &&
      !parseImage(image) && {
        path: ["spec", "jobImage"],
        code: "image-name-invalid",
        message: "jobImage is not an image reference.",
        suggestion: "Write REGISTRY/PATH:TAG, with a lower-case path and no https://",
      },
    timeout !== "" &&
      parseDuration(timeout) === undefined && {
        path: ["spec", "timeout"],
        code: "field-invalid",
        message: "timeout is not a duration.",
        suggestion: "Write a number and s, m or h, as in 300s or 1h30m.",
      },
  ].filter(isPresent);
}

function setFaults({ set }: JsonMap): Fault[] {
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
