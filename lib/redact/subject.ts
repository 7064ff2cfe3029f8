import { layersOf, mergeLayers, usesSecrets } from "@/lib/helm/layers";
import type { StoredSecrets } from "@/lib/helm/release-facts";
import type { SecretData } from "@/lib/helm/secret-data";
import { parseSetKey, setEntriesOf } from "@/lib/helm/set";
import { releaseNameOf } from "@/lib/helm/source";
import { parseValues } from "@/lib/helm/values";
import { unique } from "@/lib/kube/collections";
import { formatPath, getIn, leavesOf, stringsIn } from "@/lib/kube/json";
import type { HelmChart, HelmChartConfig, Job, JsonMap } from "@/lib/kube/types";
import { isPlainlyHarmless, isSecretScalarKey, isSecretSetting } from "./keys";
import { collectSecrets, knowingMasker, type Knowledge } from "./known";
import type { Hide } from "./text";
import { type Masker, maskMap, maskSetting, maskTree } from "./tree";

export interface Declared {
  chart?: HelmChart;
  config?: HelmChartConfig;
}

/** Everything about one chart that can hold its secrets. `lib/inspect/secrets.ts` gathers it from a cluster. */
export interface SecretHolders extends Declared {
  /** The two objects at other times: before a write, or as a draft has them. */
  versions?: Declared[];
  /** A Job can still hold the `set` values of an earlier spec. */
  jobs?: Job[];
  /** Revisions, stored or only rendered. */
  releases?: StoredSecrets[];
  /** The Secrets that the spec names. */
  referenced?: SecretData[];
}

function valuesOf({ chart, config }: Declared): JsonMap[] {
  const owner = chart ?? config;
  return owner ? layersOf(owner, chart && config).map(({ values }) => values) : [];
}

/** What other values, such as an older revision's, hold at the chart's secret `set` keys. */
function secretsAtSetKeys(chart: HelmChart | undefined, values: JsonMap): string[] {
  return Object.keys(chart?.spec?.set ?? {}).flatMap((key) =>
    stringsIn(getIn(values, parseSetKey(key)) ?? null).filter((text) => isSecretSetting(key, text)),
  );
}

/** A stored value that no visible layer sets came from a values Secret, whatever its key is called. */
function storedFromSecrets({ chart, config, releases = [] }: SecretHolders): string[] {
  const owner = chart ?? config;
  if (!owner || !usesSecrets(chart, config)) return [];
  const visible = mergeLayers(layersOf(owner, chart && config));
  return releases
    .flatMap((release) => leavesOf(release.config))
    .flatMap(({ path, value }) =>
      stringsIn(value).filter((text) => !stringsIn(getIn(visible, path) ?? null).includes(text)),
    );
}

/** Rendered Secrets also hold host names, user names and whole files, which would garble other text if masked there. */
function maskRendered(data: SecretData, masker: Masker): void {
  for (const [key, value] of Object.entries(data)) {
    const isWhole = !value.trim().includes("\n") && (isSecretScalarKey(key) || !/^([a-z.]+|\d+)$/.test(value));
    if (isWhole && !isPlainlyHarmless(key, value)) masker.hide(value);
    masker.text(value);
  }
}

/** The one collector of a chart's secrets. */
function secretsOf(holders: SecretHolders): string[] {
  const { versions = [], jobs = [], releases = [], referenced = [] } = holders;
  const declared = [holders, ...versions];
  const allValues = [...declared.flatMap(valuesOf), ...releases.map(({ config }) => config)];
  const byName = collectSecrets((masker) => {
    for (const values of allValues) maskMap(values, masker);
    for (const { spec = {} } of declared.flatMap(({ chart }) => chart ?? [])) {
      // As written, and as Helm reads it: `{a}` is a list.
      for (const [key, value] of Object.entries(spec.set ?? {})) maskSetting(key, value, masker);
      for (const { path, value } of setEntriesOf(spec.set)) maskSetting(formatPath(path), value, masker);
      maskTree([spec.repo ?? "", spec.chart ?? ""], masker);
    }
    for (const { args = [], env = [] } of jobs.flatMap((job) => job.spec?.template?.spec?.containers ?? [])) {
      maskTree([args, env.map(({ value }) => value ?? "")], masker);
    }
    for (const data of releases.flatMap(({ secrets }) => secrets)) maskRendered(data, masker);
  });
  // A value that was once passed in `set`, or is moved out of it, is as secret as it is there.
  const atSetKeys = declared.flatMap(({ chart }) => allValues.flatMap((values) => secretsAtSetKeys(chart, values)));
  const inSecrets = referenced
    .flatMap((data) => Object.entries(data))
    .flatMap(([key, text]) => stringsIn((/^(username|password)$/.test(key) ? text : parseValues(text).values) ?? text));
  return unique([...byName, ...storedFromSecrets(holders), ...atSetKeys, ...inSecrets]);
}

export function knowledgeOf(holders: SecretHolders): Knowledge {
  const { chart } = holders;
  const publicNames = chart
    ? [...Object.values(releaseNameOf(chart)), chart.metadata.namespace ?? "", chart.spec?.chart ?? ""]
    : [];
  return { secrets: secretsOf(holders), publicNames };
}

/** A masker for any text about this chart: its findings, logs, Events and manifests. */
export function subjectMasker(holders: SecretHolders, hide?: Hide): Masker {
  const { secrets, publicNames } = knowledgeOf(holders);
  return knowingMasker(secrets, publicNames, hide);
}
