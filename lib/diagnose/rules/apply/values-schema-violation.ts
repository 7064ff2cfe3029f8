import { EDIT_VALUES_STEP, valueFix } from "@/lib/diagnose/offers";
import { removeValuesFix } from "@/lib/diagnose/overrides";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { layerOf } from "@/lib/helm/layers";
import { formatPath } from "@/lib/kube/json";
import { firstLineOf } from "@/lib/kube/text";
import { onHelmError } from "./helm-error";

/** Helm 3.18.5 changed validators, and with them the way a key is written. */
function keyIn(violation: string): string[] {
  const pointer = /^at '([^']*)'/.exec(violation)?.[1];
  const parent =
    pointer === undefined ? (/^([\w.-]+):/.exec(violation)?.[1]?.split(".") ?? []) : pointer.split("/").slice(1);
  const child = /(?:missing|additional) propert(?:y|ies) '?([\w-]+)|: ([\w-]+) is required/i.exec(violation);
  return [...parent, ...(child ? [child[1] ?? child[2] ?? ""] : [])];
}

const EXTRA = /additional propert/i;
const INJECTED = /^(cluster(CIDR|DNS|Domain)|serviceCIDR|rke2DataDir|systemDefault|cattle$|prime$)/;

/** Every key that is not allowed. The newer validator lists several in one line. */
function extraKeysIn(message: string): string[][] {
  return [...message.matchAll(/^\s*- (.*additional propert.*)/gim)].flatMap(([, violation = ""]) => {
    const path = keyIn(violation);
    const others = [...violation.matchAll(/, '([\w-]+)'/g)].map(([, key = ""]) => [...path.slice(0, -1), key]);
    return [path, ...others];
  });
}

/** A subchart is given `global` too, and reports it under its own name. */
function isInjected(chart: ChartSubject, path: string[]): boolean {
  const at = path.indexOf("global");
  const [key] = path.slice(at + 1);
  const isSet = Object.keys(chart.spec.set ?? {}).some((one) => INJECTED.test(one.replace(/^global\./, "")));
  return at !== -1 && chart.distribution() === "rke2" && (key === undefined || (isSet && INJECTED.test(key)));
}

export const valuesSchemaViolation: Rule = {
  code: "values-schema-violation",
  stage: "apply",
  severity: "error",
  title: "The chart's schema refuses the values",
  meaning: "The chart ships a schema for its values, and Helm checks them against it before rendering anything.",
  remedy: "Correct the key that the message names, in the layer that set it.",
  chart: onHelmError(/^values don't meet the specifications of the schema[\s\S]*?^\s*- (.*)/m, (match, chart) => {
    const { 1: violation = "", input } = match;
    const path = keyIn(violation);
    const key = formatPath(path);
    const layer = path.length > 0 ? layerOf(chart.layers(), path) : undefined;
    const summary = `The chart's schema refuses ${key || "the values"}: ${firstLineOf(violation.replace(/^(at '[^']*'|[\w.()-]+): /, ""))}`;
    const evidence = layer ? [{ source: layer.name, text: `${key} is set here.` }] : [];
    if (!EXTRA.test(violation))
      return { summary, evidence, steps: [EDIT_VALUES_STEP], fixes: key ? [valueFix(key)] : [] };
    if (isInjected(chart, path)) {
      const text = `RKE2 writes its global values into each chart in its manifests folder, again at every start. In the chart's file, annotate the HelmChart with rke2.cattle.io/inject-cluster-config: "false", and delete the global keys from its set.`;
      return { summary, evidence, steps: [{ text }] };
    }
    const extras = extraKeysIn(input).filter((one) => layerOf(chart.layers(), one));
    const fixes = extras.length > 0 ? [removeValuesFix(chart, extras)] : [];
    return { summary, evidence, steps: [EDIT_VALUES_STEP], fixes };
  }),
};
