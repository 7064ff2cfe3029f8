import { patchSpec, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { onHelmError } from "./helm-error";

export const namespaceMissing: Rule = {
  code: "namespace-missing",
  stage: "apply",
  severity: "error",
  title: "The target namespace does not exist",
  meaning: "Helm does not create the namespace that it installs into, unless the HelmChart says createNamespace: true.",
  remedy: "Set createNamespace, or create the namespace.",
  chart: onHelmError(/namespaces "([^"]+)" not found/, ([, name = ""], chart) => {
    const canAsk = name === chart.release.namespace && chart.supports("createNamespace") && !chart.spec.createNamespace;
    return {
      summary: `The namespace ${name} does not exist`,
      fixes: [
        ...(canAsk
          ? [simpleFix("createNamespace", "Set createNamespace: true", patchSpec(chart, { createNamespace: true }))]
          : []),
        simpleFix(
          "create-namespace",
          `Create the namespace ${name}`,
          { type: "ensure", object: { kind: "Namespace", namespace: "", name }, fields: {} },
          { type: "rerun" },
        ),
      ],
    };
  }),
};
