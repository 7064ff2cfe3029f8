import type { HelmChart } from "@/lib/kube/types";
import { sourceTypeOf } from "./source";

/** The fields that say where a chart is, and how to get in. */
export const SOURCE_FIELDS = [
  "repo",
  "chart",
  "version",
  "repoCA",
  "repoCAConfigMap",
  "authSecret",
  "authPassCredentials",
  "dockerRegistrySecret",
  "insecureSkipTLSVerify",
  "plainHTTP",
] as const;

/** Whether the spec names an address on the network. Helm would read any other source from this machine. */
export function isFetchable(chart: Pick<HelmChart, "spec">): boolean {
  const { repo, chart: name } = chart.spec ?? {};
  const type = sourceTypeOf(chart);
  if (name?.includes("%{KUBERNETES_API}%")) return false;
  return repo ? type === "repo" && /^https?:\/\//.test(repo) : type === "oci" || type === "url";
}
