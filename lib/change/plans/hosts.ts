import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { changeValue, setInConfig } from "@/lib/change/values-edit";
import { layerOf, layersOf, mergeLayers, SET_LAYER } from "@/lib/helm/layers";
import { coalesceValues } from "@/lib/helm/values";
import { allLayersOf, chartDefaultsOf } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { Failure } from "@/lib/kube/failure";
import { jsonEqual } from "@/lib/kube/json";
import { createMergePatch } from "@/lib/kube/merge-patch";
import { distributionOf } from "@/lib/kube/nodes";
import { subjectRef } from "@/lib/kube/refs";
import type { HelmChart, HelmChartConfig, JsonMap } from "@/lib/kube/types";
import { checkedEntries, entriesWithout, type HostEntry } from "@/lib/site/hosts/entries";
import { CUSTOM_CONFIG_MAP, planK3sHosts, readK3sHosts } from "@/lib/site/hosts/k3s";
import { COREDNS_CHART, planRke2Hosts, readRke2Hosts } from "@/lib/site/hosts/rke2";

type Edit = (current: HostEntry[]) => HostEntry[];

export const PACKAGED_COREDNS = { namespace: "kube-system", name: "coredns" } as const;

/** The values that RKE2's CoreDNS runs with. `servers` replaces the default whole, so a guess could break cluster DNS. */
export async function coreDnsValuesOf(
  inspector: Inspector,
  chart: HelmChart,
  config: HelmChartConfig | undefined,
): Promise<{ values: JsonMap; isInSet: boolean }> {
  const [defaults, { layers, unread }] = await Promise.all([
    chartDefaultsOf(inspector, chart),
    allLayersOf(inspector, chart, config),
  ]);
  const layer = layerOf(layers, ["servers"]);
  if (!defaults || unread.length > 0 || layer?.isSecret) {
    throw new Failure(
      "unavailable",
      "Refloat cannot read or write all of CoreDNS's values, so it cannot change its servers safely.",
      {
        cure: "It needs to read the release's Secret in kube-system, and servers must not come from a values Secret.",
      },
    );
  }
  return { values: coalesceValues(defaults.values, mergeLayers(layers)), isInSet: layer?.name === SET_LAYER };
}

async function editOnRke2(draft: Draft, edit: Edit): Promise<void> {
  const config = await draft.read("HelmChartConfig", COREDNS_CHART);
  const chart = await draft.require("HelmChart", COREDNS_CHART);
  const { values, isInSet } = await coreDnsValuesOf(await draft.context.inspector(), chart, config);
  const { servers } = planRke2Hosts(edit(readRke2Hosts(values)), values);
  if (jsonEqual(servers, values.servers)) return;
  await (isInSet ? changeValue : setInConfig)(draft, COREDNS_CHART, { path: ["servers"], value: servers });
  draft.subject ??= subjectRef("HelmChart", COREDNS_CHART);
  // Given no values at all, Helm would keep the last ones, new servers and all.
  const mayDelete = !config && layersOf(chart, undefined).length > 0;
  draft.notes.push({
    text: `The servers list replaces CoreDNS's default, so every present plugin is restated. Watch that rke2-coredns stays ready. If it does not, use Undo, or ${mayDelete ? "delete the config" : "take the new lines out again"}; neither needs cluster DNS:`,
    command: `kubectl ${mayDelete ? "delete" : "edit"} helmchartconfig rke2-coredns -n kube-system`,
    isWarning: true,
  });
}

async function editOnK3s(draft: Draft, edit: Edit): Promise<void> {
  const [custom, packaged] = await Promise.all([
    draft.read("ConfigMap", CUSTOM_CONFIG_MAP),
    draft.read("ConfigMap", PACKAGED_COREDNS),
  ]);
  const { data, notes } = planK3sHosts(edit(readK3sHosts(custom?.data).entries), packaged?.data, custom?.data);
  const patch = createMergePatch(custom?.data ?? {}, data);
  if (Object.keys(patch).length === 0) return;
  if (custom) await draft.patch("ConfigMap", CUSTOM_CONFIG_MAP, { data: patch });
  else draft.create("ConfigMap", CUSTOM_CONFIG_MAP, { data });
  draft.notes.push(
    { text: "CoreDNS picks this up within a minute or two, with no restart." },
    ...notes.map((text) => ({ text, isWarning: true })),
  );
}

async function editHosts(draft: Draft, edit: Edit): Promise<void> {
  const { state } = (await draft.context.inspector()).source;
  const isRke2 =
    distributionOf(state.list("Node"), state.list("Addon")) === "rke2" || state.get("HelmChart", COREDNS_CHART);
  await (isRke2 ? editOnRke2 : editOnK3s)(draft, edit);
  draft.isSlow = true;
  draft.notes.push({
    text: "Host entries help ordinary install pods only. Image pulls and bootstrap Jobs use the node's own resolver.",
    tool: "hosts",
  });
}

export function addHost(draft: Draft, name: string, address: string): Promise<void> {
  const added = checkedEntries([{ address, names: [name] }]);
  return editHosts(draft, (current) => [
    ...entriesWithout(
      current,
      current.map((entry) => ({ ...entry, names: [name] })),
    ),
    ...added,
  ]);
}

export function planHosts(draft: Draft, { entries }: IntentOf<"hosts">): Promise<void> {
  draft.title = "Change the cluster's host entries";
  return editHosts(draft, () => entries);
}
