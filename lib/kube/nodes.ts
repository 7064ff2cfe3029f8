import { firstOf, unique } from "./collections";
import { annotationOf, labelOf } from "./marks";
import type { Addon, Condition, KubeNode } from "./types";
import { hasReached, parseVersion } from "./version";
import { REPAIRING_CONTROLLER } from "./version-facts";

export type Distribution = "k3s" | "rke2";
export const DISTRIBUTIONS: Distribution[] = ["k3s", "rke2"];
export const DISTRIBUTION_NAMES: Record<Distribution, string> = { k3s: "k3s", rke2: "RKE2" };

export const CONTROL_PLANE_LABEL = "node-role.kubernetes.io/control-plane";

export function conditionOf(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function isTrue(object: { status?: { conditions?: Condition[] } }, type: string): boolean {
  return conditionOf(object, type)?.status === "True";
}

export function distributionOfNode(node: KubeNode): Distribution | undefined {
  const version = node.status?.nodeInfo?.kubeletVersion ?? "";
  return DISTRIBUTIONS.find((name) => version.includes(`+${name}`) || annotationOf(node, `${name}.io/node-args`));
}

/** Addons tell by their path, for a user who may not read Nodes. */
export function distributionOf(nodes: readonly KubeNode[], addons: readonly Addon[] = []): Distribution | undefined {
  return (
    firstOf(nodes, distributionOfNode) ??
    DISTRIBUTIONS.find((name) => addons.some((addon) => addon.spec?.source?.includes(`/${name}/`)))
  );
}

/** The arguments that k3s or RKE2 last started with, config files included. */
export function nodeArgsOf(node: KubeNode): string[] {
  try {
    const args: unknown = JSON.parse(
      firstOf(DISTRIBUTIONS, (name) => annotationOf(node, `${name}.io/node-args`)) ?? "[]",
    );
    return Array.isArray(args) ? args.map(String) : [];
  } catch {
    return [];
  }
}

/** Each value given to a flag (named without dashes). A bare boolean flag gives "true". */
export function flagValues(args: readonly string[], flag: string): string[] {
  // The value of a pass-through flag such as --kubelet-arg may itself begin with dashes.
  const passesThrough = flag.endsWith("-arg");
  return args.flatMap((arg, i) => {
    if (arg.startsWith(`--${flag}=`)) return [arg.slice(flag.length + 3)];
    if (arg !== `--${flag}`) return [];
    const next = args[i + 1];
    return [next === undefined || (next.startsWith("-") && !passesThrough) ? "true" : next];
  });
}

/** The value of a flag that takes one. The last wins. */
export function flagOf(node: KubeNode, flag: string): string | undefined {
  return flagValues(nodeArgsOf(node), flag).at(-1);
}

export function disabledComponentsOf(node: KubeNode): string[] {
  return flagValues(nodeArgsOf(node), "disable").flatMap((value) => value.split(",").map((name) => name.trim()));
}

export function isServer(node: KubeNode): boolean {
  return nodeArgsOf(node)[0] === "server" || labelOf(node, CONTROL_PLANE_LABEL) !== undefined;
}

/** More than one while the servers are being upgraded. */
export function serverVersionsOf(nodes: readonly KubeNode[]): string[] {
  return unique(nodes.filter(isServer).flatMap((node) => node.status?.nodeInfo?.kubeletVersion ?? []));
}

/** Whether a k3s or RKE2 of this version, such as `v1.34.10+k3s1`, has the flag. Undefined if it is no version. */
export function hasHelmControllerArg(version: string | undefined): boolean | undefined {
  const parsed = parseVersion(version);
  return parsed && hasReached(parsed, REPAIRING_CONTROLLER);
}

/** Any of the servers may be the one that runs the controller. */
export function serversHaveHelmControllerArg(nodes: readonly KubeNode[]): boolean {
  const servers = nodes.filter(isServer);
  return servers.length > 0 && servers.every((node) => hasHelmControllerArg(node.status?.nodeInfo?.kubeletVersion));
}

/** Rancher writes its manifests into a folder of their own, and rewrites the nodes' config files. */
export function isRancherFile(addon: Addon): boolean {
  return addon.spec?.source?.includes("/manifests/rancher/") ?? false;
}

/** Where a server keeps its manifest files, unless `data-dir` moves it. */
export function manifestsDirOf(distribution: Distribution): string {
  return `/var/lib/rancher/${distribution}/server/manifests`;
}

/** The systemd unit. */
export function serviceOf(distribution: Distribution, role: "server" | "agent" = "server"): string {
  return distribution === "k3s" && role === "server" ? "k3s" : `${distribution}-${role}`;
}
