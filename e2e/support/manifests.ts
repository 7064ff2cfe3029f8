import { stringify } from "yaml";

/** The text of a manifest file with one object in kube-system. */
export function manifestOf(kind: "HelmChart" | "HelmChartConfig", name: string, spec: object): string {
  return stringify(
    { apiVersion: "helm.cattle.io/v1", kind, metadata: { name, namespace: "kube-system" }, spec },
    { lineWidth: 0 },
  );
}

export function chartPage(name: string, part = ""): string {
  return `/subjects/HelmChart/kube-system/${name}${part}`;
}
