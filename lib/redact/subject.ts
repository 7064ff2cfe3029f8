import { layersOf, mergeLayers } from "@/lib/helm/layers";
import { parseSetKey } from "@/lib/helm/set";
import { releaseNameOf } from "@/lib/helm/source";
import { getIn, leavesOf } from "@/lib/kube/json";
import type { HelmChart, HelmChartConfig, Job, Json, JsonMap } from "@/lib/kube/types";
import { isSecretSetting } from "./keys";
import { collectSecrets, knowingMasker } from "./known";
import type { Hide } from "./text";
import { type Masker, maskMap, maskSetting, maskTree } from "./tree";

/** Everything about one chart that can hold its secrets. */
export interface SecretHolders {
  chart?: HelmChart;
  config?: HelmChartConfig;
  /** A Job can still hold the `set` values of an earlier spec. */
  jobs?: Job[];
  /** The user values of stored revisions. */
  releaseConfigs?: JsonMap[];
  /** Secrets known in some other way. */
  others?: string[];
}

function stringsIn(value: Json): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(stringsIn);
  return typeof value === "string" ? [value] : [];
}

/** What other values, such as an older revision's, hold at the chart's secret `set` keys. */
export function secretsAtSetKeys(chart: HelmChart | undefined, values: JsonMap): string[] {
  return Object.keys(chart?.spec?.set ?? {}).flatMap((key) =>
    stringsIn(getIn(values, parseSetKey(key)) ?? null).filter((text) => isSecretSetting(key, text)),
  );
}

export function secretsOf({ chart, config, jobs = [], releaseConfigs = [], others = [] }: SecretHolders): string[] {
  const owner = chart ?? config;
  const layers = owner ? layersOf(owner, chart && config) : [];
  const visible = mergeLayers(layers);
  // A stored value that no visible layer sets came from a values Secret, whatever its key is called.
  const usesSecrets = [chart, config].some((object) => object?.spec?.valuesSecrets?.length);
  const fromSecrets = (usesSecrets ? releaseConfigs : [])
    .flatMap((stored) => leavesOf(stored))
    .flatMap(({ path, value }) =>
      stringsIn(value).filter((text) => !stringsIn(getIn(visible, path) ?? null).includes(text)),
    );

  const byName = collectSecrets((masker) => {
    for (const values of [...layers.map((layer) => layer.values), ...releaseConfigs]) maskMap(values, masker);
    for (const [key, value] of Object.entries(chart?.spec?.set ?? {})) maskSetting(key, value, masker);
    maskTree([chart?.spec?.repo ?? "", chart?.spec?.chart ?? ""], masker);
    for (const { args = [], env = [] } of jobs.flatMap((job) => job.spec?.template?.spec?.containers ?? [])) {
      maskTree([args, env.map(({ value }) => value ?? "")], masker);
    }
  });
  const oncePassed = releaseConfigs.flatMap((stored) => secretsAtSetKeys(chart, stored));
  return [...byName, ...fromSecrets, ...oncePassed, ...others];
}

/** A masker for any text about this chart: its findings, logs, Events and manifests. */
export function subjectMasker(holders: SecretHolders, hide?: Hide): Masker {
  const { chart } = holders;
  const names = chart
    ? [...Object.values(releaseNameOf(chart)), chart.metadata.namespace ?? "", chart.spec?.chart ?? ""]
    : [];
  return knowingMasker(secretsOf(holders), names, hide);
}
