import { type Capabilities, capabilitiesOf, settingOf } from "@/lib/helm/controller";
import { Failure } from "@/lib/kube/failure";
import type { NamespacedName } from "@/lib/kube/refs";
import type { HelmChart, JsonMap } from "@/lib/kube/types";
import { declarationsOf } from "./declarations";
import type { Draft } from "./draft";
import { expectedJobImageOf } from "./job-images";
import { concernsChart } from "./plan";

/** Writes the settings that a chart and its config both have, on whichever of the two wins. */

export async function capabilitiesFor(draft: Draft, chart: HelmChart | undefined): Promise<Capabilities> {
  const image = chart?.spec?.jobImage?.trim() || expectedJobImageOf(await draft.context.inspector());
  return capabilitiesOf(await draft.schema("HelmChart"), image);
}

async function holderOf(
  draft: Draft,
  chart: NamespacedName,
  field: "failurePolicy" | "forceConflicts",
): Promise<"HelmChart" | "HelmChartConfig"> {
  const [, { config }] = await declarationsOf(draft, chart);
  // A config that is written anyway takes it along, which spares a second run.
  const takesItAlong =
    config &&
    draft.writes.some((write) => write.ref.kind === "HelmChartConfig" && concernsChart(write, chart)) &&
    (await draft.schema("HelmChartConfig"))?.properties?.[field];
  return takesItAlong || settingOf(field, {}, config) !== undefined ? "HelmChartConfig" : "HelmChart";
}

/** By default, to the safest that the controller and the chart's job image both know. */
export async function setPolicy(
  draft: Draft,
  chart: NamespacedName,
  wanted?: string,
  holder?: "HelmChartConfig",
): Promise<string> {
  const { policies } = await capabilitiesFor(draft, await draft.read("HelmChart", chart));
  const failurePolicy = wanted ?? policies.findLast((policy) => policy !== "reinstall");
  if (!failurePolicy) throw new Failure("refused", "This cluster's controller has no failure policy to set.");
  await draft.patch(holder ?? (await holderOf(draft, chart, "failurePolicy")), chart, { spec: { failurePolicy } });
  return failurePolicy;
}

/** With the safest policy too: the release may have failed on the conflict already. */
export async function forceConflicts(draft: Draft, chart: NamespacedName): Promise<void> {
  await setPolicy(draft, chart);
  await draft.patch(await holderOf(draft, chart, "forceConflicts"), chart, { spec: { forceConflicts: true } });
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
