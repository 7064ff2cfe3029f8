import type { NamespacedName } from "@/lib/kube/refs";
import type { HelmChart, HelmChartSpec } from "@/lib/kube/types";

/** What a HelmChart's spec means to the controller. */

export type SourceType = "inline" | "oci" | "url" | "repo" | "name-only" | "none";

const INSTALL_JOB_PREFIX = "helm-install-";
/** A Job's name is also a label value, which holds 63 characters. */
export const MAX_CHART_NAME_LENGTH = 63 - INSTALL_JOB_PREFIX.length;

export function sourceTypeOf(chart: Pick<HelmChart, "spec" | "facts">): SourceType {
  const { chartContent, chart: name, repo } = chart.spec ?? {};
  if (chartContent || chart.facts?.archive) return "inline";
  if (!name) return "none";
  if (name.startsWith("oci://")) return "oci";
  if (/^https?:\/\//.test(name)) return "url";
  return repo ? "repo" : "name-only";
}

/** The same source in the form that works, for an OCI address that stands in the wrong field. */
export function ociChartOf({ repo = "", chart = "" }: HelmChartSpec): string | undefined {
  if (chart.startsWith("oci://")) return chart;
  if (!repo.startsWith("oci://") || chart.includes("://")) return undefined;
  return `${repo.replace(/\/+$/, "")}/${chart}`;
}

export function releaseNameOf(chart: HelmChart): NamespacedName {
  return { name: chart.metadata.name, namespace: chart.spec?.targetNamespace || (chart.metadata.namespace ?? "") };
}

export function jobNameOf(chart: HelmChart, action: "install" | "delete"): string {
  return `helm-${action}-${chart.metadata.name}`;
}
