import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { changeValue, setInConfig } from "@/lib/change/values-edit";
import { hostOf } from "@/lib/diagnose/rules/fetch/fetch-error";
import { layerOf, layersOf, mergeLayers, SET_LAYER } from "@/lib/helm/layers";
import { coalesceValues } from "@/lib/helm/values";
import { allLayersOf, chartDefaultsOf } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { Failure } from "@/lib/kube/failure";
import { jsonEqual } from "@/lib/kube/json";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { createMergePatch } from "@/lib/kube/merge-patch";
import { type Distribution, distributionOf } from "@/lib/kube/nodes";
import { keyOf, subjectRef } from "@/lib/kube/refs";
import type { ClusterView } from "@/lib/kube/state";
import type { HelmChart, HelmChartConfig, JsonMap } from "@/lib/kube/types";
import { checkedEntries, entriesWith, entriesWithout, type HostEntry, namesOf } from "@/lib/site/hosts/entries";
import { PACKAGED_CONFIG_MAPS } from "@/lib/site/hosts/hand-edits";
import { CUSTOM_CONFIG_MAP, planK3sHosts, readK3sHosts } from "@/lib/site/hosts/k3s";
import { COREDNS_CHART, planRke2Hosts, readRke2Hosts } from "@/lib/site/hosts/rke2";
import { hostNameOf } from "@/lib/site/registries/endpoint";
import { hasOpenJob } from "./rerun";

type Edit = (current: HostEntry[]) => HostEntry[];

/** Whose CoreDNS the cluster runs. RKE2's chart settles it, also where the Nodes cannot be read. */
export function dnsDistributionOf(view: ClusterView): Distribution {
  if (view.get("HelmChart", COREDNS_CHART)) return "rke2";
  return distributionOf(view.list("Node"), view.list("Addon")) ?? "k3s";
}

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
  const servers = planRke2Hosts(edit(readRke2Hosts(values)), values);
  if (jsonEqual(servers, values.servers)) return;
  await (isInSet ? changeValue : setInConfig)(draft, COREDNS_CHART, { path: ["servers"], value: servers });
  const coreDns = subjectRef("HelmChart", COREDNS_CHART);
  draft.subject ??= coreDns;
  if (keyOf(draft.subject) !== keyOf(coreDns)) draft.watchFirst = coreDns;
  const holder = (await draft.read("HelmChartConfig", COREDNS_CHART)) === config ? "helmchart" : "helmchartconfig";
  // Given no values at all, Helm would keep the last ones, new servers and all.
  const mayDelete = !config && holder === "helmchartconfig" && layersOf(chart, undefined).length > 0;
  draft.notes.push({
    text: `The servers list replaces CoreDNS's default, so every present plugin is restated. Watch that rke2-coredns stays ready. If it does not, ${mayDelete ? "delete the config" : "take the new lines out again"} with this command, which needs no cluster DNS:`,
    command: `kubectl ${mayDelete ? "delete" : "edit"} ${holder} rke2-coredns -n kube-system`,
    isWarning: true,
  });
}

async function editOnK3s(draft: Draft, edit: Edit): Promise<void> {
  const [custom, packaged] = await Promise.all([
    draft.read("ConfigMap", CUSTOM_CONFIG_MAP),
    draft.read("ConfigMap", { namespace: ADDON_NAMESPACE, name: PACKAGED_CONFIG_MAPS.k3s }),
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

/** A Job that keeps failing to fetch from one of these names gets through at its next try, under its failure policy. */
async function unblockJobsFetchingFrom(draft: Draft, names: string[]): Promise<void> {
  for (const { subject } of (await draft.context.inspector()).all()) {
    if (!isChart(subject) || subject.spec.bootstrap || subject.isDeleting) continue;
    const host = hostNameOf(hostOf(subject)).toLowerCase().replace(/\.$/, "");
    if (names.includes(host) && (await hasOpenJob(draft, subject.object))) draft.unblocked.push(subject.ref);
  }
}

async function editHosts(draft: Draft, edit: Edit): Promise<void> {
  const { state } = (await draft.context.inspector()).source;
  const changed: HostEntry[] = [];
  await (dnsDistributionOf(state) === "rke2" ? editOnRke2 : editOnK3s)(draft, (current) => {
    const wanted = checkedEntries(edit(current));
    // Without a wrong entry, the name may resolve upstream.
    changed.push(...entriesWithout(wanted, current), ...entriesWithout(current, wanted));
    return wanted;
  });
  await unblockJobsFetchingFrom(draft, namesOf(changed));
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

export function planHosts(draft: Draft, { entries, add = [], remove = [] }: IntentOf<"hosts">): Promise<void> {
  draft.title = "Change the cluster's host entries";
  const [added, removed] = [checkedEntries(add), checkedEntries(remove)];
  return editHosts(draft, (current) => entries ?? entriesWith(entriesWithout(current, removed), added));
}
