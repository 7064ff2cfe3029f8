import { groupBy, isPresent, unique } from "@/lib/kube/collections";
import { labelOf } from "@/lib/kube/marks";
import {
  conditionOf,
  disabledComponentsOf,
  type Distribution,
  distributionOfNode,
  flagValues,
  isServer,
  isTrue,
  nodeArgsOf,
} from "@/lib/kube/nodes";
import { exclusionsOf, formatTaint, installPodPlacement } from "@/lib/kube/scheduling";
import type { KubeNode } from "@/lib/kube/types";

export type MaskArgs = (args: string[]) => string[];

export interface Schedulability {
  possible: boolean;
  /** Each reads on from the node's name: "is cordoned". */
  reasons: string[];
}

export interface NodeSummary {
  name: string;
  /** Absent for kubeadm, kind and others. */
  distribution?: Distribution;
  role: "server" | "etcd" | "agent";
  version?: string;
  ready: boolean;
  /** The kubelet's own words, when the node is not ready. */
  notReadyMessage?: string;
  taints: string[];
  installPod: { normal: Schedulability; bootstrap: Schedulability };
  disabled: string[];
  args: string[];
}

export interface Disagreement {
  /** A flag without its dashes, or `version`. */
  setting: string;
  /** The value is absent for servers that do not set it. */
  groups: { value?: string; nodes: string[] }[];
}

/** Each is a `--disable-…` switch of its own. */
const SWITCHED_COMPONENTS = [
  "apiserver",
  "cloud-controller",
  "controller-manager",
  "etcd",
  "helm-controller",
  "kube-proxy",
  "network-policy",
  "scheduler",
];

const SHARED_SWITCHES = [
  "disable-cloud-controller",
  "disable-helm-controller",
  "disable-kube-proxy",
  "disable-network-policy",
  "embedded-registry",
  "enable-servicelb",
  "flannel-external-ip",
  "flannel-ipv6-masq",
  "secrets-encryption",
];
const SHARED_SETTINGS = [
  "cloud-provider-name",
  "cluster-cidr",
  "cluster-dns",
  "cluster-domain",
  "cni",
  "egress-selector-mode",
  "flannel-backend",
  "helm-controller-arg",
  "helm-job-image",
  "ingress-controller",
  "profile",
  "service-cidr",
  "service-node-port-range",
  "system-default-registry",
];

const versionOf = (node: KubeNode): string | undefined => node.status?.nodeInfo?.kubeletVersion;
const isOn = (args: string[], flag: string): boolean => /^(?:true|1)$/i.test(flagValues(args, flag).at(-1) ?? "");

export function summarizeNode(node: KubeNode, mask: MaskArgs): NodeSummary {
  const args = nodeArgsOf(node);
  const ready = isTrue(node, "Ready");
  return {
    name: node.metadata.name,
    distribution: distributionOfNode(node),
    role: roleOf(node),
    version: versionOf(node),
    ready,
    notReadyMessage: ready ? undefined : conditionOf(node, "Ready")?.message,
    taints: (node.spec?.taints ?? []).map(formatTaint),
    installPod: { normal: schedulabilityOf(node, false), bootstrap: schedulabilityOf(node, true) },
    disabled: unique([
      ...disabledComponentsOf(node),
      ...SWITCHED_COMPONENTS.filter((one) => isOn(args, `disable-${one}`)),
    ]),
    args: mask(args),
  };
}

function roleOf(node: KubeNode): NodeSummary["role"] {
  if (isOn(nodeArgsOf(node), "disable-apiserver")) return "etcd";
  if (isServer(node)) return "server";
  return labelOf(node, "node-role.kubernetes.io/etcd") === undefined ? "agent" : "etcd";
}

function schedulabilityOf(node: KubeNode, bootstrap: boolean): Schedulability {
  const reasons = exclusionsOf(installPodPlacement(bootstrap), node).map(({ reason }) => reason);
  return { possible: reasons.length === 0, reasons };
}

/** The settings that should be the same on every server, and are not. */
export function serverDisagreements(nodes: readonly KubeNode[], mask: MaskArgs): Disagreement[] {
  const servers = nodes.filter(isServer);
  // A server that does not report its arguments says nothing about them.
  const reporting = servers.filter((node) => nodeArgsOf(node).length > 0);
  const joined = (values: string[]): string | undefined => values.join(",") || undefined;
  return [
    disagreementOn("version", servers, versionOf),
    disagreementOn("disable", reporting, (node) => joined(unique(disabledComponentsOf(node)).sort())),
    ...SHARED_SWITCHES.map((flag) => disagreementOn(flag, reporting, (node) => String(isOn(nodeArgsOf(node), flag)))),
    ...SHARED_SETTINGS.map((flag) =>
      disagreementOn(flag, reporting, (node) => joined(flagValues(mask(nodeArgsOf(node)), flag))),
    ),
  ].filter(isPresent);
}

function disagreementOn(
  setting: string,
  servers: KubeNode[],
  valueOf: (node: KubeNode) => string | undefined,
): Disagreement | undefined {
  const groups = [...groupBy(servers, valueOf)].map(([value, group]) => ({
    value,
    nodes: group.map(({ metadata }) => metadata.name),
  }));
  return groups.length > 1 ? { setting, groups } : undefined;
}
