import { failurePolicyOf } from "@/lib/helm/controller";
import { layersOf, usesSecrets } from "@/lib/helm/layers";
import { sourceTypeOf } from "@/lib/helm/source";
import { uniqueBy } from "@/lib/kube/collections";
import { jsonEqual } from "@/lib/kube/json";
import { annotationOf, isUnmanaged, MARKS } from "@/lib/kube/marks";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import type { HelmChart, HelmChartConfig } from "@/lib/kube/types";
import type { Draft } from "./draft";
import { chartOfWrite } from "./plan";

/** A chart and its config, as they are and as a plan leaves them. */

export interface Declaration {
  chart?: HelmChart;
  config?: HelmChartConfig;
}

/** The charts that the plan can set running: those that it writes to, and those whose waiting Job it lets go on. */
export function chartsAffectedBy(draft: Draft): NamespacedName[] {
  const { writes } = draft.finish();
  const written = writes.flatMap((write) => chartOfWrite(write) ?? []);
  const others = writes.length > 0 ? [...draft.unblocked, ...draft.adopting] : [];
  return uniqueBy([...written, ...draft.reruns, ...others], pathOf);
}

export function isActedOn(chart: HelmChart): boolean {
  return !isUnmanaged(chart) && sourceTypeOf(chart) !== "none";
}

export function hasValues({ chart, config }: Declaration): boolean {
  return usesSecrets(chart, config) || (chart !== undefined && layersOf(chart, config).length > 0);
}

/** The config as the API server would store it, with the policy that it fills in. */
async function withDefaults(draft: Draft, config: HelmChartConfig | undefined): Promise<HelmChartConfig | undefined> {
  if (!config || config.spec?.failurePolicy) return config;
  const filled = (await draft.schema("HelmChartConfig"))?.properties?.failurePolicy?.default;
  return typeof filled === "string" ? { ...config, spec: { ...config.spec, failurePolicy: filled } } : config;
}

/** Before the plan, and after it. */
export async function declarationsOf(draft: Draft, name: NamespacedName): Promise<[Declaration, Declaration]> {
  const before = {
    chart: await draft.original("HelmChart", name),
    config: await draft.original("HelmChartConfig", name),
  };
  const config = await withDefaults(draft, await draft.read("HelmChartConfig", name));
  return [before, { chart: await draft.read("HelmChart", name), config }];
}

/** All that goes into the Job. The controller replaces the Job when any of it changes. */
export function jobInputsOf({ chart, config }: Declaration): unknown {
  const { failurePolicy: _, ...overrides } = config?.spec ?? {};
  return chart && isActedOn(chart) && [{ ...chart.spec, failurePolicy: failurePolicyOf(chart, config) }, overrides];
}

export async function startsRun(draft: Draft, name: NamespacedName): Promise<boolean> {
  const [before, after] = await declarationsOf(draft, name);
  const inputsOf = (declaration: Declaration): unknown => [
    jobInputsOf(declaration),
    declaration.chart && annotationOf(declaration.chart, MARKS.claimedBy),
  ];
  return after.chart !== undefined && isActedOn(after.chart) && !jsonEqual(inputsOf(before), inputsOf(after));
}
