import { groupBy } from "@/lib/kube/collections";
import { formatPath, isMap } from "@/lib/kube/json";
import { listOf } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import { textAt } from "@/lib/manifest/objects";
import { placeholdersIn } from "@/lib/manifest/placeholder-forms";
import { placeholderProblem, syntaxProblems } from "@/lib/manifest/placeholders";
import { type AtPath, fieldNameOf, placeFault, type Problem, problemsOf } from "@/lib/manifest/problem";
import { repeatedKeys } from "@/lib/manifest/repeated-keys";
import { checkSchema, type Explain } from "@/lib/manifest/schema-check";
import type { ParsedYaml } from "@/lib/yaml/parse";
import type { Declaration } from "./declaration";
import {
  JOIN_IGNORES_PATCH,
  type KindPatch,
  kubeletSettingsOf,
  readKindCluster,
  sharedKubeletSettingsOf,
} from "./kind-file";
import { KIND_SCHEMA } from "./kind-schema";
import { satisfies } from "./same-value";
import { flagOfSetting } from "./settings";

const KIND_API = /^["']?kind\.(?:x-k8s|sigs\.k8s)\.io\//;

/** Also a file whose kind or apiVersion is wrong or absent. */
function isMeantForKind(value: unknown): value is JsonMap {
  if (!isMap(value)) return false;
  return (
    KIND_API.test(textAt(value, "apiVersion")) ||
    (value.kind === "Cluster" && !value.metadata && Array.isArray(value.nodes))
  );
}

export function isKindFile({ text, documents, problem }: ParsedYaml): boolean {
  if (problem) return KIND_API.test(/^apiVersion: *(.*)/m.exec(text)?.[1] ?? "");
  return documents.some(({ value }) => isMeantForKind(value));
}

export function lintKindFile(parsed: ParsedYaml): Problem[] {
  const { text, documents } = parsed;
  const remarks = documents.flatMap(({ document, value }) => {
    if (!isMeantForKind(value)) return [];
    const faults = [...checkSchema(value, KIND_SCHEMA, explain), ...patchFaults(value)];
    const repeats = repeatedKeys(document).map((repeat) => ({
      ...repeat,
      severity: "error" as const,
      message: "This key is given twice, so kind refuses the file.",
    }));
    return [...faults.map((fault) => placeFault(text, document, fault)), ...repeats];
  });
  return problemsOf(text, [...remarks, ...syntaxProblems(parsed)]);
}

const explain: Explain = ({ code, path }, value) => {
  if (code === "field-unknown")
    return { message: `${fieldNameOf(path)} is not a field here, so kind refuses the file.` };
  const [placeholder] = typeof value === "string" ? placeholdersIn(value) : [];
  return placeholder && placeholderProblem(placeholder.text);
};

function patchFaults(file: JsonMap): Problem<AtPath>[] {
  const cluster = readKindCluster(file);
  const shared = sharedKubeletSettingsOf(cluster);
  const unparsable = [cluster, ...cluster.nodes]
    .flatMap(({ patches }) => patches)
    .flatMap(({ path, problem }): Problem<AtPath> | [] =>
      problem
        ? { path, inner: problem, code: "field-invalid", message: `kind cannot read this patch. ${problem.message}.` }
        : [],
    );
  const ignored = cluster.nodes
    .flatMap(({ joins, patches }) => (joins ? patches : []))
    .filter(({ kind }) => kind === "KubeletConfiguration");
  const byPatch = groupBy(ignored, ({ path }) => formatPath(path));
  return [...unparsable, ...[...byPatch.values()].map((patches) => ignoredFault(patches, shared))];
}

function ignoredFault(patches: [KindPatch, ...KindPatch[]], shared: Declaration[]): Problem<AtPath> {
  const [{ path, inner }] = patches;
  const fault: Problem<AtPath> = { path, inner, code: "kubelet-patch-ignored", message: JOIN_IGNORES_PATCH };
  const settings = kubeletSettingsOf(patches);
  const lost = settings.filter(
    ({ name, value }) => !shared.some((one) => one.name === name && satisfies(name, one.value, value)),
  );
  if (settings.length > 0 && lost.length === 0) {
    return { ...fault, severity: "warning", suggestion: "Remove it. Every node gets the same settings already." };
  }
  const flags = lost.flatMap(({ name }) => flagOfSetting(name)?.flag ?? []);
  const everywhere = "Move it to the top level of the file to change every node.";
  if (flags.length === 0) return { ...fault, suggestion: everywhere };
  const here = `For this node alone, patch JoinConfiguration with ${listOf(flags)} under nodeRegistration.kubeletExtraArgs.`;
  return { ...fault, suggestion: `${here} ${everywhere}` };
}
