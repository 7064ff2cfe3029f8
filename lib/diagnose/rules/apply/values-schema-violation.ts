import { EDIT_VALUES_STEP, simpleFix, valueFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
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

export const valuesSchemaViolation: Rule = {
  code: "values-schema-violation",
  stage: "apply",
  severity: "error",
  title: "The chart's schema refuses the values",
  meaning: "The chart ships a schema for its values, and Helm checks them against it before rendering anything.",
  remedy: "Correct the key that the message names, in the layer that set it.",
  chart: onHelmError(
    /^values don't meet the specifications of the schema[\s\S]*?^\s*- (.*)/m,
    ([, violation = ""], chart) => {
      const path = keyIn(violation);
      const key = formatPath(path);
      const layer = path.length > 0 ? layerOf(chart.layers(), path) : undefined;
      const isExtra = /additional propert/i.test(violation);
      const isInjected = isExtra && key === "global" && chart.distribution() === "rke2";
      return {
        summary: `The chart's schema refuses ${key || "the values"}: ${firstLineOf(violation.replace(/^(at '[^']*'|[\w.()-]+): /, ""))}`,
        evidence: layer ? [{ source: layer.name, text: `${key} is set here.` }] : [],
        steps: [
          isInjected
            ? {
                text: 'RKE2 adds global values to charts in its manifests folder. Annotate the HelmChart in its file with rke2.cattle.io/inject-cluster-config: "false".',
              }
            : EDIT_VALUES_STEP,
        ],
        fixes: isExtra
          ? layer
            ? [simpleFix("remove-value", `Remove ${key}`, { type: "value", path })]
            : []
          : [valueFix(key || undefined)],
      };
    },
  ),
};
