import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { patchSpec, RERUN_FIX, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isUnexplainedCrash, namespaceOf, NO_NAMESPACE } from "@/lib/diagnose/subjects/helm-failure";
import { onHelmError } from "./helm-error";

function report(chart: ChartSubject, name: string): Omit<Detection, "evidence"> {
  const canAsk = name === chart.release.namespace && chart.supports("createNamespace") && !chart.spec.createNamespace;
  const ask = simpleFix("createNamespace", "Set createNamespace: true", patchSpec(chart, { createNamespace: true }));
  const create = simpleFix(
    "create-namespace",
    `Create the namespace ${name}`,
    { type: "ensure", object: { kind: "Namespace", namespace: "", name }, fields: {} },
    { type: "rerun" },
  );
  return { summary: `The namespace ${name} does not exist`, fixes: canAsk ? [ask, create] : [create] };
}

const inError = onHelmError(NO_NAMESPACE, ([, name = ""], chart) =>
  namespaceOf(chart, name)
    ? { summary: `The namespace ${name} did not exist when Helm ran, but does now`, fixes: [RERUN_FIX] }
    : report(chart, name),
);

function inObjects(chart: ChartSubject): Detection | undefined {
  const { targetNamespace: name, createNamespace } = chart.spec;
  if (!name || createNamespace || chart.newest || !isUnexplainedCrash(chart)) return undefined;
  if (namespaceOf(chart, name) !== null) return undefined;
  const evidence = [fieldEvidence(chart.object, ["spec", "targetNamespace"], `targetNamespace: ${name}`)];
  return { ...report(chart, name), evidence };
}

export const namespaceMissing: Rule = {
  code: "namespace-missing",
  stage: "apply",
  severity: "error",
  title: "The target namespace does not exist",
  meaning: "Helm does not create the namespace that it installs into, unless the HelmChart says createNamespace: true.",
  remedy: "Set createNamespace, or create the namespace.",
  chart: (chart) => inError(chart) ?? inObjects(chart),
};
