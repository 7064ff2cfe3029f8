import { stringify } from "yaml";

/** A HelmChart or HelmChartConfig in kube-system. */
export function declarationOf(kind: string, name: string, spec: object, metadata: object = {}): object {
  return { apiVersion: "helm.cattle.io/v1", kind, metadata: { name, namespace: "kube-system", ...metadata }, spec };
}

/** The same, as the text of a manifest file. */
export function manifestOf(...declaration: Parameters<typeof declarationOf>): string {
  return stringify(declarationOf(...declaration), { lineWidth: 0 });
}

export function chartPage(name: string, part = ""): string {
  return `/subjects/HelmChart/kube-system/${name}${part}`;
}
