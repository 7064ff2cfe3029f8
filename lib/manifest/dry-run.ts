import { isNode } from "yaml";
import { isMap } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";
import { asHelmEntry, entriesOf, textAt } from "./objects";
import { type AtPath, placeFault, type Problem, problemsOf } from "./problem";

export interface DryRunCandidate {
  /** With the namespace that a server would give it. */
  object: JsonMap;
  /** The problem to report if the API server refuses it. */
  rejection(refusal: string): Problem[];
}

/** The HelmCharts and HelmChartConfigs of a text in which lint found no error. */
export function dryRunCandidates(source: string, problems: readonly Problem[]): DryRunCandidate[] {
  const { text, documents } = parseYaml(source);
  // A problem with no extent at the very start is about the file, not about its first object.
  const errors = problems.filter(({ severity, to }) => severity === "error" && to > 0);
  return entriesOf(documents).flatMap((one) => {
    const entry = asHelmEntry(one);
    const node = one.document.getIn(one.path, true);
    const [start = 0, end = 0] = (isNode(node) && node.range) || [];
    if (!entry || !isMap(entry.value.metadata) || errors.some(({ from }) => from >= start && from < end)) return [];
    const metadata = { ...entry.value.metadata, namespace: textAt(entry.value, "metadata", "namespace") || "default" };
    const rejection = (refusal: string): Problem[] => {
      const message = `The API server refuses this ${entry.kind}: ${refusal}`;
      const fault: Problem<AtPath> = { path: [...entry.path, "metadata", "name"], code: "manifest-rejected", message };
      return problemsOf(text, [placeFault(text, entry.document, fault)]);
    };
    return { object: { ...entry.value, metadata }, rejection };
  });
}
