import { stringify } from "yaml";
import type { Generation, HelmChart, HelmChartConfigSpec, KubeObject, Volume, VolumeSource } from "../types";

export interface Values {
  /** The Secret, or in the old generation the ConfigMap, that carries the inline values. */
  object: KubeObject;
  /** Mounted at /config. Its file names sort in the order of precedence. */
  volume: Volume;
}

export function buildValues(chart: HelmChart, config: HelmChartConfigSpec, generation: Generation): Values {
  const metadata = { name: `chart-values-${chart.metadata.name}`, namespace: chart.metadata.namespace };
  const { name } = metadata;
  const data: Record<string, string> = {};

  if (generation === "old") {
    if (chart.spec.valuesContent) data["values-01_HelmChart.yaml"] = chart.spec.valuesContent;
    if (config.valuesContent) data["values-10_HelmChartConfig.yaml"] = config.valuesContent;
    if (chart.spec.repoCA) data["ca-file.pem"] = chart.spec.repoCA;
    return {
      object: { apiVersion: "v1", kind: "ConfigMap", metadata, data },
      volume: { name: "values", configMap: { name } },
    };
  }

  const sources: VolumeSource[] = [];
  const inline = (key: string, path: string, content: string | undefined): void => {
    if (!content) return;
    data[key] = Buffer.from(content).toString("base64");
    sources.push({ name, items: [{ key, path }] });
  };
  for (const [rank, [kind, spec]] of Object.entries({ HelmChart: chart.spec, HelmChartConfig: config }).entries()) {
    const file = (index: number, label: string): string =>
      `values-${rank}-${String(index).padStart(3, "0")}-${kind}-${label}.yaml`;
    inline(`${kind}ValuesContent`, file(0, "ValuesContent"), spec.valuesContent);
    inline(`${kind}Values`, file(1, "Values"), spec.values && stringify(spec.values, { version: "1.1" }));
    let index = 2;
    for (const secret of spec.valuesSecrets ?? []) {
      const items = (secret.keys ?? []).map((key) => ({ key, path: file(index++, "ValuesSecret") }));
      if (items.length > 0) sources.push({ name: secret.name, items, optional: secret.ignoreUpdates });
    }
  }
  inline("RepoCA", "ca-file.pem", chart.spec.repoCA);
  if (sources.length === 0) sources.push({ name });

  return {
    object: { apiVersion: "v1", kind: "Secret", type: "helmcharts.helm.cattle.io/values", metadata, data },
    volume: { name: "values", projected: { sources: sources.map((secret) => ({ secret })) } },
  };
}
