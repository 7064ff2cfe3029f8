import { weakensPolicy } from "@/lib/helm/controller";
import { groupBy } from "@/lib/kube/collections";
import type { Schema } from "@/lib/kube/types";
import { type HelmEntry, textAt } from "./objects";
import type { AtPath, Problem } from "./problem";
import { schemaAt } from "./schema-at";

const nameOf = ({ value }: HelmEntry): string => textAt(value, "metadata", "name");
const namespaceOf = ({ value }: HelmEntry): string => textAt(value, "metadata", "namespace") || "default";

/** Gives a check of one entry against the others of its file. */
export function pairingCheck(entries: readonly HelmEntry[]): (entry: HelmEntry, schema: Schema) => Problem<AtPath>[] {
  const byName = groupBy(entries, nameOf);
  return (entry, schema) => {
    const namesakes = (nameOf(entry) && byName.get(nameOf(entry))) || [];
    const isBeside = (other: HelmEntry): boolean => namespaceOf(other) === namespaceOf(entry);
    const first = namesakes.find((other) => other.kind === entry.kind && isBeside(other));
    if (first && first !== entry) return [repeatedObject(entry)];
    if (entry.kind === "HelmChart") return [];
    const charts = namesakes.filter(({ kind }) => kind === "HelmChart");
    const chart = charts.find(isBeside);
    return chart ? policyFaults(entry, chart, schema) : orphanFaults(entry, charts[0]);
  };
}

function repeatedObject({ kind }: HelmEntry): Problem<AtPath> {
  return {
    path: ["metadata", "name"],
    severity: "warning",
    code: "object-contested",
    message: `This file defines the same ${kind} twice, and only one can count.`,
    suggestion: "Merge the two, or rename one.",
  };
}

function policyFaults(config: HelmEntry, chart: HelmEntry, schema: Schema): Problem<AtPath>[] {
  const policy = textAt(chart.value, "spec", "failurePolicy");
  const filledIn = schemaAt(schema, ["failurePolicy"])?.default;
  // A policy that the config states is meant.
  if (textAt(config.value, "spec", "failurePolicy") || typeof filledIn !== "string") return [];
  if (!weakensPolicy({ spec: { failurePolicy: policy } }, { spec: { failurePolicy: filledIn } })) return [];
  return [
    {
      path: ["spec"],
      part: "key",
      severity: "warning",
      code: "failure-policy-overridden",
      message: `This config's failurePolicy defaults to reinstall, which wins over the chart's ${policy}.`,
      suggestion: `Add failurePolicy: ${policy} here too.`,
    },
  ];
}

function orphanFaults(config: HelmEntry, namesake: HelmEntry | undefined): Problem<AtPath>[] {
  const hasNamespace = textAt(config.value, "metadata", "namespace") !== "";
  if (hasNamespace && !namesake) return [];
  return [
    {
      path: ["metadata", "namespace"],
      part: "key",
      severity: "warning",
      code: "config-orphaned",
      message: hasNamespace
        ? "The HelmChart of this name is in another namespace, so it does not use this config."
        : "With no namespace this config goes to default, and only a HelmChart there would use it.",
      suggestion: `Write namespace: ${namesake ? namespaceOf(namesake) : "kube-system"}, or wherever its HelmChart is.`,
    },
  ];
}
