import { coreDnsValuesOf, dnsDistributionOf } from "@/lib/change/plans/hosts";
import { UNKNOWN_NAME } from "@/lib/diagnose/rules/fetch/repo-unreachable";
import type { Inspector } from "@/lib/inspect/inspector";
import { unreadable } from "@/lib/inspect/chart-values";
import { isChart } from "@/lib/inspect/kinds";
import { reportOf } from "@/lib/inspect/report";
import { firstOf, groupBy } from "@/lib/kube/collections";
import { Failure, type FailureInfo, isFailure } from "@/lib/kube/failure";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import type { Distribution } from "@/lib/kube/nodes";
import type { SubjectRef } from "@/lib/kube/refs";
import { safeFailureOf, safeText } from "@/lib/redact/text";
import type { Call } from "@/lib/server/guard";
import { type HandEdits, handEditsOf, PACKAGED_CONFIG_MAPS } from "@/lib/site/hosts/hand-edits";
import { CUSTOM_CONFIG_MAP, type K3sHosts, readK3sHosts } from "@/lib/site/hosts/k3s";
import { COREDNS_CHART, readRke2Hosts } from "@/lib/site/hosts/rke2";
import { inspectorOf } from "./find";

export interface UnresolvedName {
  name: string;
  /** Their pods use the node's resolver, so CoreDNS cannot help them. */
  isBootstrap: boolean;
  charts: [SubjectRef, ...SubjectRef[]];
}

/** Entries are only ever valid addresses and names. They go back in a write, so they carry no mask. */
export interface Hosts extends K3sHosts {
  distribution: Distribution;
  /** Why the entries could not be read. */
  failure?: FailureInfo;
  handEdits?: HandEdits;
  unresolved: UnresolvedName[];
  /** Set while charts get no answer from cluster DNS at all, with the subject to fix first if that is known. */
  outage?: { blockedBy?: SubjectRef };
}

async function readOnRke2(inspector: Inspector): Promise<K3sHosts> {
  const { source } = inspector;
  const [chart, config] = await Promise.all([
    source.get("HelmChart", COREDNS_CHART),
    source.get("HelmChartConfig", COREDNS_CHART),
  ]);
  if (!chart) {
    throw new Failure("not-found", "This cluster has no HelmChart kube-system/rke2-coredns.", {
      cure: "If you run your own cluster DNS, add the entries to its configuration.",
    });
  }
  return { entries: readRke2Hosts((await coreDnsValuesOf(inspector, chart, config)).values), others: [] };
}

async function readEntries(inspector: Inspector, distribution: Distribution): Promise<K3sHosts & Partial<Hosts>> {
  try {
    if (distribution === "rke2") return await readOnRke2(inspector);
    return readK3sHosts((await inspector.source.get("ConfigMap", CUSTOM_CONFIG_MAP))?.data);
  } catch (error) {
    if (!isFailure(error, "forbidden", "unavailable", "not-found")) throw error;
    return { entries: [], others: [], failure: safeFailureOf(error) };
  }
}

function unresolvedNamesOf(inspector: Inspector): UnresolvedName[] {
  const lookups = inspector.all().flatMap((judgement) => {
    const { subject, verdict } = judgement;
    if (!isChart(subject) || !verdict.findings.some(({ code }) => code === "repo-unreachable")) return [];
    const finding = reportOf(inspector, judgement).findings.find(({ steps }) =>
      steps.some(({ tool }) => tool === "hosts"),
    );
    const name = firstOf(finding?.evidence ?? [], ({ text }) => UNKNOWN_NAME.exec(text)?.[1]);
    return name ? { name, isBootstrap: Boolean(subject.spec.bootstrap), chart: subject.ref } : [];
  });
  return [...groupBy(lookups, ({ name, isBootstrap }) => `${name} ${isBootstrap}`).values()]
    .map(([{ chart, ...lookup }, ...rest]): UnresolvedName => ({
      ...lookup,
      charts: [chart, ...rest.map((one) => one.chart)],
    }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

export async function hostsView(call: Call): Promise<Hosts> {
  const inspector = await inspectorOf(call);
  const { source } = inspector;
  const nodes = source.state.list("Node");
  const distribution = dnsDistributionOf(source.state);
  const [hosts, packaged] = await Promise.all([
    readEntries(inspector, distribution),
    source.get("ConfigMap", { namespace: ADDON_NAMESPACE, name: PACKAGED_CONFIG_MAPS[distribution] }).catch(unreadable),
  ]);
  const lasting = [hosts, ...hosts.others].flatMap(({ entries }) => entries);
  const edits = packaged && handEditsOf(packaged, nodes, lasting);
  const outage = firstOf(inspector.all(), ({ verdict }) =>
    verdict.findings.find(({ code }) => code === "cluster-dns-down"),
  );
  return {
    ...hosts,
    distribution,
    outage: outage && { blockedBy: outage.blockedBy },
    handEdits: edits && { ...edits, evidence: edits.evidence.map(safeText) },
    unresolved: unresolvedNamesOf(inspector),
  };
}
