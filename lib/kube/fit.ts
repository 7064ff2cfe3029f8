import { unique } from "./collections";
import { labelOf } from "./marks";
import { formatQuantity, parseQuantity } from "./quantity";
import { pathOf, refOf } from "./refs";
import { type Exclusion, exclusionsOf, TAINTS, unmetTermOf } from "./scheduling";
import { formatSelector, matchesSelector } from "./selector";
import { listOf } from "./text";
import type { Container, KubeNode, PersistentVolume, Pod, PodAffinityTerm } from "./types";

/** The scheduler's filters, with the numbers and names that its message leaves out. */

export type Predicate =
  | "label"
  | "volume"
  | "pressure"
  | "not-ready"
  | "cordon"
  | "taint"
  | "resources"
  | "port"
  | "anti-affinity"
  | "affinity"
  | "spread";

export interface Shortage {
  resource: string;
  wanted: number;
  allocatable: number;
  free: number;
}

export interface Obstacle extends Exclusion {
  predicate: Predicate;
  /** The pods that hold what this one needs. */
  holders?: Pod[];
  shortage?: Shortage;
  port?: number;
}

export interface Surroundings {
  nodes: readonly KubeNode[];
  /** The pods that take up room on the nodes. */
  pods: readonly Pod[];
  /** The volumes that the pod's claims are bound to. */
  volumes: readonly PersistentVolume[];
}

const TAINT_PREDICATES: Record<string, Predicate> = {
  [TAINTS.cordoned]: "cordon",
  [TAINTS.notReady]: "not-ready",
  [TAINTS.unreachable]: "not-ready",
};

function predicateOf({ taint }: Exclusion): Predicate {
  if (!taint) return "label";
  return /^node\.kubernetes\.io\/\w+-pressure$/.test(taint.key) ? "pressure" : (TAINT_PREDICATES[taint.key] ?? "taint");
}

function isRunningOn(node: KubeNode, { spec, status }: Pod): boolean {
  return spec?.nodeName === node.metadata.name && status?.phase !== "Succeeded" && status?.phase !== "Failed";
}

export function containersOf({ spec }: Pod): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

export function requestOf({ resources }: Container, resource: string): number {
  return parseQuantity(String(resources?.requests?.[resource] ?? resources?.limits?.[resource] ?? 0)) ?? 0;
}

/** Init containers run one at a time, before the others. Sidecars run beside them. */
export function podRequestOf(pod: Pod, resource: string): number {
  if (resource === "pods") return 1;
  const all = containersOf(pod);
  const lasting = all.filter((one) => one.restartPolicy === "Always" || pod.spec?.containers?.includes(one));
  return Math.max(
    lasting.reduce((sum, one) => sum + requestOf(one, resource), 0),
    ...all.map((one) => requestOf(one, resource)),
  );
}

function shortagesOf(pod: Pod, node: KubeNode, present: readonly Pod[]): Obstacle[] {
  const room = node.status?.allocatable;
  const asked = containersOf(pod).flatMap(({ resources }) =>
    Object.keys({ ...resources?.limits, ...resources?.requests }),
  );
  return unique(room ? [...asked, ...(room.pods ? ["pods"] : [])] : []).flatMap((resource): Obstacle[] => {
    const wanted = podRequestOf(pod, resource);
    const allocatable = parseQuantity(String(room?.[resource] ?? 0)) ?? 0;
    const holders = present.filter((other) => podRequestOf(other, resource) > 0);
    const left = holders.reduce((amount, other) => amount - podRequestOf(other, resource), allocatable);
    // Sums of millicores are not exact.
    const free = Math.max(0, Number(left.toFixed(3)));
    if (Number(wanted.toFixed(3)) <= free) return [];
    const [asks, has, of] = [wanted, free, allocatable].map((amount) => formatQuantity(resource, amount));
    const reason =
      resource === "pods"
        ? `runs ${holders.length} pods, and allows ${of}`
        : `has ${wanted > allocatable ? `${of} ${resource} in all` : `${has} of ${of} ${resource} free`}, and the pod asks for ${asks}`;
    return [{ predicate: "resources", reason, holders, shortage: { resource, wanted, allocatable, free } }];
  });
}

export function hostPortsOf(pod: Pod): { port: number; protocol: string; address: string }[] {
  return containersOf(pod)
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort, containerPort, protocol = "TCP", hostIP = "" }) => {
      const port = hostPort || (pod.spec?.hostNetwork && containerPort);
      return port ? [{ port, protocol, address: hostIP === "0.0.0.0" ? "" : hostIP }] : [];
    });
}

function namesOf(pods: readonly Pod[]): string {
  return listOf(
    pods.map((pod) => pathOf(refOf(pod))),
    3,
  );
}

function portClashesOf(pod: Pod, present: readonly Pod[]): Obstacle[] {
  return hostPortsOf(pod).flatMap(({ port, protocol, address }): Obstacle[] => {
    const holders = present.filter((other) =>
      hostPortsOf(other).some(
        (held) =>
          held.port === port && held.protocol === protocol && (!address || !held.address || held.address === address),
      ),
    );
    const reason = `has port ${port}/${protocol} taken by ${namesOf(holders)}`;
    return holders.length > 0 ? [{ predicate: "port", reason, holders, port }] : [];
  });
}

/** A namespace selector would need the namespaces' labels, so it counts as all of them. */
function selects(term: PodAffinityTerm, owner: Pod, other: Pod): boolean {
  const namespaces = term.namespaces?.length ? term.namespaces : [refOf(owner).namespace];
  return (
    term.labelSelector !== undefined &&
    (term.namespaceSelector !== undefined || namespaces.includes(refOf(other).namespace)) &&
    matchesSelector(other.metadata.labels, term.labelSelector)
  );
}

function neighbourRulesOf(pod: Pod, node: KubeNode, { nodes, pods }: Surroundings): Obstacle[] {
  const { affinity, topologySpreadConstraints = [] } = pod.spec ?? {};
  const near = (term: PodAffinityTerm, place = labelOf(node, term.topologyKey)): Pod[] => {
    const domain = nodes.filter((one) => place !== undefined && labelOf(one, term.topologyKey) === place);
    return pods.filter((other) => selects(term, pod, other) && domain.some((one) => isRunningOn(one, other)));
  };
  const apart = (affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).flatMap(
    (term): Obstacle[] => {
      const holders = near(term);
      const reason = `shares its ${term.topologyKey} with ${namesOf(holders)}, which the pod must avoid`;
      return holders.length > 0 ? [{ predicate: "anti-affinity", reason, holders }] : [];
    },
  );
  const beside = (affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).flatMap(
    (term): Obstacle[] => {
      // The first of a group that keeps together may go anywhere.
      const isFirst =
        selects(term, pod, pod) && !pods.some((other) => other.spec?.nodeName && selects(term, pod, other));
      const reason = `shares its ${term.topologyKey} with no pod that has ${formatSelector(term.labelSelector ?? {})}`;
      return isFirst || near(term).length > 0 ? [] : [{ predicate: "affinity", reason }];
    },
  );
  const spread = topologySpreadConstraints.flatMap((term): Obstacle[] => {
    const { topologyKey, maxSkew = 1, minDomains = 1 } = term;
    if (term.whenUnsatisfiable !== "DoNotSchedule") return [];
    if (labelOf(node, topologyKey) === undefined)
      return [
        {
          predicate: "spread",
          label: topologyKey,
          reason: `lacks the label ${topologyKey}, by which the pods must spread`,
        },
      ];
    // Tainted nodes count, though the pod cannot go there.
    const eligible = nodes.filter((one) => exclusionsOf(pod.spec ?? {}, one).every(({ taint }) => taint));
    const places = unique(eligible.flatMap((one) => labelOf(one, topologyKey) ?? []));
    const fewest = places.length < minDomains ? 0 : Math.min(...places.map((place) => near(term, place).length));
    const holders = near(term);
    const reason = `has ${holders.length} of these pods in its ${topologyKey} where another has ${fewest}, and they may differ by ${maxSkew}`;
    return holders.length + 1 - fewest > maxSkew ? [{ predicate: "spread", reason, holders }] : [];
  });
  return [...apart, ...beside, ...spread];
}

/** All that keeps a pod off a node. The scheduler stops at the first. */
export function obstaclesOf(pod: Pod, node: KubeNode, surroundings: Surroundings): Obstacle[] {
  const present = surroundings.pods.filter((other) => isRunningOn(node, other));
  const pinned = surroundings.volumes.flatMap(({ metadata, spec }) =>
    unmetTermOf(spec?.nodeAffinity?.required, node).map(({ label, reason }): Obstacle => ({
      predicate: "volume",
      label,
      reason: `cannot reach the volume ${metadata.name}: it ${reason}`,
    })),
  );
  return [
    ...exclusionsOf(pod.spec ?? {}, node).map((exclusion) => ({ ...exclusion, predicate: predicateOf(exclusion) })),
    ...pinned,
    ...portClashesOf(pod, present),
    ...shortagesOf(pod, node, present),
    ...neighbourRulesOf(pod, node, surroundings),
  ];
}
