import { Failure } from "@/lib/kube/failure";
import type { NamespacedName } from "@/lib/kube/refs";
import type { HelmChartConfig, JsonMap } from "@/lib/kube/types";
import type { Draft } from "./draft";
import { concernsChart } from "./plan";

/** `retry` where the controller has it, else `abort`. Undefined on controllers that have no policy at all. */
export async function safestPolicyOf(draft: Draft): Promise<string | undefined> {
  const field = (await draft.schema("HelmChart"))?.properties?.failurePolicy;
  return field && (field.enum?.includes("retry") ? "retry" : "abort");
}

/** The config as the API server would store it, with the policy that it fills in. */
export async function configWithDefaults(
  draft: Draft,
  config: HelmChartConfig | undefined,
): Promise<HelmChartConfig | undefined> {
  if (!config || config.spec?.failurePolicy) return config;
  const filled = (await draft.schema("HelmChartConfig"))?.properties?.failurePolicy?.default;
  return typeof filled === "string" ? { ...config, spec: { ...config.spec, failurePolicy: filled } } : config;
}

/** Sets the policy on whichever object wins, ahead of any write that could start a run under the old one. */
export async function setPolicy(draft: Draft, chart: NamespacedName, wanted?: string): Promise<void> {
  const failurePolicy = wanted ?? (await safestPolicyOf(draft));
  if (!failurePolicy) throw new Failure("refused", "This cluster's controller has no failure policy to set.");
  const config = await configWithDefaults(draft, await draft.read("HelmChartConfig", chart));
  // A config that is written anyway takes it along, which spares a second run.
  const takesItAlong =
    config &&
    draft.writes.some((write) => write.ref.kind === "HelmChartConfig" && concernsChart(write, chart)) &&
    (await draft.schema("HelmChartConfig"))?.properties?.failurePolicy;
  const kind = config?.spec?.failurePolicy || takesItAlong ? "HelmChartConfig" : "HelmChart";
  await draft.patch(kind, chart, { spec: { failurePolicy } });
  // A waiting Job may go on at any write, and a failed try deletes what was just adopted.
  const isWaiting = draft.releases(chart);
  draft.putAhead(kind, chart, (other) => isWaiting || concernsChart(other, chart) || other.expectedOwner !== undefined);
}

/** Creates a HelmChartConfig that repeats its chart's policy, which the API server's default would otherwise beat. */
export async function createConfig(
  draft: Draft,
  name: NamespacedName,
  fields: JsonMap & { spec?: JsonMap } = {},
): Promise<void> {
  const failurePolicy = (await draft.read("HelmChart", name))?.spec?.failurePolicy;
  const isCarried =
    failurePolicy && !fields.spec?.failurePolicy && (await draft.schema("HelmChartConfig"))?.properties?.failurePolicy;
  draft.create("HelmChartConfig", name, { ...fields, spec: { ...fields.spec, ...(isCarried && { failurePolicy }) } });
  if (isCarried && failurePolicy !== "reinstall") {
    draft.notes.push({
      text: `The HelmChartConfig repeats the chart's failurePolicy, ${failurePolicy}, since a config's policy wins.`,
    });
  }
}
