import { groupBy } from "@/lib/kube/collections";
import type { JsonMap } from "@/lib/kube/types";
import { MASK } from "@/lib/redact/text";
import { compareKubelet, type Comparison } from "./compare";
import type { Declaration } from "./declaration";
import { kindNodeOf } from "./kind-file";
import { type KubeletRemedy, kubeletRemedy, type KubeletTarget, type WantedSetting } from "./remedy";
import { isSensitive, KNOWN_SETTINGS } from "./settings";
import { type PastedKubelet, withPasted } from "./sources";

/** What the cluster itself asks of one node's kubelet. */
export interface DeclaredKubelet {
  name: string;
  target: KubeletTarget;
  declarations: Declaration[];
}

export interface ReportRow extends Omit<Comparison, "status"> {
  status: Comparison["status"] | "unread";
}

/** For one node, or for several of which just the same is true. */
export interface KubeletReport {
  nodes: string[];
  isRead: boolean;
  /** What did not take comes first. */
  rows: ReportRow[];
  remedy?: KubeletRemedy;
}

const ORDER: ReportRow["status"][] = ["ignored", "overridden", "not-visible", "unread", "in-effect"];

/** Without configz, only a declaration's place can condemn it. */
function unreadRow(comparison: Comparison): ReportRow {
  const reason = comparison.ignoredBecause;
  return { ...comparison, status: reason ? "ignored" : "unread", reason };
}

function needsRemedy({ name, value, status, source }: ReportRow): boolean {
  const isWritable = (KNOWN_SETTINGS.includes(name) || name.startsWith("--")) && !isSensitive(name);
  // A flag over a setting that all nodes share is how one node is meant to differ.
  const isLost = status === "ignored" || (status === "overridden" && source === "pasted");
  return isLost && isWritable && !JSON.stringify(value).includes(MASK);
}

/** A flag replaces a whole list, so added items join the present ones. */
function wantedSetting({ name, value, appends, effective, source, status }: ReportRow): WantedSetting {
  return {
    name,
    value: appends && Array.isArray(effective) && Array.isArray(value) ? [...effective, ...value] : value,
    hasFlagFailed: source === "kubelet-arg" && status === "ignored",
  };
}

function reportOf(node: DeclaredKubelet, config?: JsonMap, pasted?: PastedKubelet): Omit<KubeletReport, "nodes"> {
  const declarations = withPasted(node.declarations, pasted, node.name);
  const rows = config ? compareKubelet(declarations, config) : compareKubelet(declarations, {}).map(unreadRow);
  const lost = new Map(rows.filter(needsRemedy).map((row) => [row.name, wantedSetting(row)]));
  const kindNode = pasted?.type === "kind" ? kindNodeOf(pasted.cluster, node.name) : undefined;
  const remedy = kubeletRemedy([...lost.values()], kindNode ? { platform: "kind" } : node.target);
  // kind's first control plane never joins.
  const forms = remedy.forms.filter(({ id }) => id !== "kind-node" || kindNode?.joins);
  return {
    isRead: config !== undefined,
    rows: rows.toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status)),
    remedy: forms.length > 0 ? { ...remedy, forms } : undefined,
  };
}

/** Declared beside effective, with the form that works for what did not take. The worst nodes come first. */
export function kubeletReports(
  nodes: readonly DeclaredKubelet[],
  configs: ReadonlyMap<string, JsonMap>,
  pasted?: PastedKubelet,
): KubeletReport[] {
  const reports = nodes.map((node) => ({ name: node.name, report: reportOf(node, configs.get(node.name), pasted) }));
  const rankOf = ({ rows: [worst] }: KubeletReport): number => (worst ? ORDER.indexOf(worst.status) : ORDER.length);
  return [...groupBy(reports, ({ report }) => JSON.stringify(report)).values()]
    .map((group) => ({ ...group[0].report, nodes: group.map(({ name }) => name) }))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/** For a kind file that made none of these nodes: the reports on the nodes that it would make. */
export function kindReportsWithout(
  nodes: readonly DeclaredKubelet[],
  pasted: PastedKubelet & { type: "kind" },
): KubeletReport[] | undefined {
  const { cluster } = pasted;
  if (nodes.some(({ name }) => kindNodeOf(cluster, name))) return undefined;
  const planned = cluster.nodes.map(({ suffix }): DeclaredKubelet => ({
    name: `${cluster.name}-${suffix}`,
    target: { platform: "kind" },
    declarations: [],
  }));
  return kubeletReports(planned, new Map(), pasted);
}
