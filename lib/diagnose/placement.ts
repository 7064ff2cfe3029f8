import { isPresent } from "@/lib/kube/collections";
import { type Obstacle, obstaclesOf, type Predicate } from "@/lib/kube/fit";
import { conditionOf, distributionOfNode, flagValues, isTrue, nodeArgsOf } from "@/lib/kube/nodes";
import { type Exclusion, exclusionsOf, NODE_NAME_FIELD, type Placement, TAINTS } from "@/lib/kube/scheduling";
import { refOf } from "@/lib/kube/refs";
import { countOf } from "@/lib/kube/text";
import { MINUTE } from "@/lib/kube/time";
import type { Claim, KubeNode, Pod } from "@/lib/kube/types";
import { statusEvidence } from "./evidence";
import type { Evidence } from "./finding";
import { listAll, lookUp } from "./look-up";
import { sandboxFailureOf } from "./pulls";
import type { World } from "./world";

/** Why a pod has no node, and whether the network is the reason. */

export type Prerequisite = "cni" | "cloud";

export interface NetworkWait {
  /** What the nodes lack. */
  needs: Prerequisite[];
  evidence: Evidence[];
  /** The node has a CNI plugin, which was called and failed. */
  hasPlugin?: boolean;
}

const NO_CNI = /NetworkPluginNotReady|NetworkReady=false|network plugin|cni (plugin|config)|network is not ready/i;
const SETUP_FAILED = /failed to set ?up (network|sandbox container)/i;
const PLUGIN_FAILED = /plugin type=.* failed|networkPlugin cni failed to set up pod/;
/** The scheduler's words for what other pods can cause. */
const CROWDED = /Insufficient|Too many pods|free ports|pod (anti-)?affinity|pods anti-affinity|topology spread/;
/** How far a node with this obstacle is from taking the pod. What was set on purpose is furthest. */
const DISTANCES: Record<Predicate, number> = {
  pressure: 2,
  "not-ready": 2,
  cordon: 2,
  resources: 3,
  port: 4,
  "anti-affinity": 4,
  spread: 4,
  affinity: 5,
  taint: 7,
  label: 12,
  volume: 30,
};
const MAX_LISTED_NODES = 25;

export const PREREQUISITE_NAMES: Record<Prerequisite, string> = { cni: "pod network", cloud: "cloud provider" };

export function isUnscheduled(pod: Pod): boolean {
  return !pod.spec?.nodeName && (pod.status?.phase ?? "Pending") === "Pending";
}

export function schedulerMessageOf(pod: Pod): string | undefined {
  return conditionOf(pod, "PodScheduled")?.message;
}

/** Without the Nodes, a taint could be a missing network, an operator's choice, or gone in a moment. */
export function isHeldByHiddenTaint(world: World, pod: Pod): boolean {
  return isUnscheduled(pod) && /taint/.test(schedulerMessageOf(pod) ?? "") && !world.canSee("Node");
}

export function lacksCni(node: KubeNode): boolean {
  return !isTrue(node, "Ready") && NO_CNI.test(conditionOf(node, "Ready")?.message ?? "");
}

function prerequisiteOf(node: KubeNode, { taint }: Exclusion): Prerequisite | undefined {
  if (taint?.key === TAINTS.cloudUninitialized) return "cloud";
  if (taint?.key === TAINTS.networkUnavailable) return "cni";
  return taint?.key === TAINTS.notReady && lacksCni(node) ? "cni" : undefined;
}

/** Set if no node takes such a pod, and a missing network or cloud provider is what stands in the way. */
export function nodesWaitFor(world: World, pod: Placement): NetworkWait | undefined {
  const nodes = world.view.list("Node").map((node) => {
    const reasons = exclusionsOf(pod, node).map((exclusion) => prerequisiteOf(node, exclusion));
    return { node, reasons, needs: reasons.flatMap((reason) => reason ?? []) };
  });
  const waiting = nodes.filter(({ needs }) => needs.length > 0);
  const [first] = waiting;
  const wouldTakeIt = waiting.some(({ reasons, needs }) => reasons.length === needs.length);
  if (!first || nodes.some(({ reasons }) => reasons.length === 0) || !(wouldTakeIt || waiting.length === nodes.length))
    return undefined;
  const message = first.needs.includes("cni")
    ? conditionOf(first.node, isTrue(first.node, "Ready") ? "NetworkUnavailable" : "Ready")?.message
    : undefined;
  return {
    needs: (["cloud", "cni"] as const).filter((need) => waiting.some(({ needs }) => needs.includes(need))),
    evidence: [
      ...(message ? [statusEvidence(first.node, message)] : []),
      nodeByNode(nodes.map(({ node }) => ({ node, obstacles: exclusionsOf(pod, node) }))),
    ],
  };
}

export function networkWaitOf(world: World, pod: Pod): NetworkWait | undefined {
  if (isUnscheduled(pod)) return nodesWaitFor(world, pod.spec ?? {});
  const failure = pod.spec?.hostNetwork ? undefined : sandboxFailureOf(world, pod);
  return failure && [NO_CNI, SETUP_FAILED, PLUGIN_FAILED].some((pattern) => pattern.test(failure.text))
    ? { needs: ["cni"], evidence: [failure], hasPlugin: PLUGIN_FAILED.test(failure.text) }
    : undefined;
}

function nodeByNode(nodes: readonly { node: KubeNode; obstacles: readonly Exclusion[] }[]): Evidence {
  const lines = nodes
    .slice(0, MAX_LISTED_NODES)
    .map(({ node, obstacles }) => {
      const reasons = obstacles.map(({ reason }) => reason);
      return `${node.metadata.name}: ${reasons.join("; ") || "nothing seen here excludes it, so the scheduler's reason applies"}`;
    })
    .sort();
  if (nodes.length > lines.length) lines.push(`and ${countOf(nodes.length - lines.length, "more node")}`);
  return { source: "Node by node", text: lines.join("\n") || "The cluster has no nodes." };
}

export interface NodeFit {
  node: KubeNode;
  obstacles: Obstacle[];
}

/** Why each node refuses a pod. */
export interface Fit {
  /** The scheduler's own words. */
  message: string;
  /** The node that comes nearest to taking the pod is first. */
  nodes: NodeFit[];
  evidence: Evidence[];
}

export function claimNamesOf({ spec, metadata }: Pod): string[] {
  return (spec?.volumes ?? []).flatMap(
    ({ name, persistentVolumeClaim, ephemeral }) =>
      persistentVolumeClaim?.claimName ?? (ephemeral ? `${metadata.name}-${name}` : []),
  );
}

export function claimsOf(world: World, pod: Pod): Claim[] {
  return claimNamesOf(pod)
    .map((name) => lookUp(world, "PersistentVolumeClaim", { ...refOf(pod), name }))
    .filter(isPresent);
}

/** Where not all pods can be read, those of the pod's namespace may still show who holds a port or a node. */
function neighboursOf(world: World, pod: Pod): Pod[] {
  const { namespace } = refOf(pod);
  const version = String(world.period(MINUTE));
  return listAll(world, "Pod") ?? world.fetch({ type: "objects", kind: "Pod", namespace, version }) ?? [];
}

export function fitOf(world: World, pod: Pod): Fit | undefined {
  if (!isUnscheduled(pod)) return undefined;
  const message = schedulerMessageOf(pod) ?? "";
  const nodes = world.view.list("Node").sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const volumes = claimsOf(world, pod)
    .map(({ spec }) => spec?.volumeName && lookUp(world, "PersistentVolume", { namespace: "", name: spec.volumeName }))
    .filter(isPresent);
  const surroundings = { nodes, volumes, pods: CROWDED.test(message) ? neighboursOf(world, pod) : [] };
  const distanceOf = ({ obstacles }: NodeFit): number =>
    obstacles.reduce((sum, { predicate }) => sum + DISTANCES[predicate], 0);
  const fits = nodes
    .map((node) => ({
      node,
      // With no pods read, every pod that this one must stand beside would seem to be missing.
      obstacles: obstaclesOf(pod, node, surroundings).filter(
        ({ predicate }) => predicate !== "affinity" || /pod affinity/.test(message),
      ),
    }))
    .filter(({ obstacles }) => obstacles.every(({ label }) => label !== NODE_NAME_FIELD))
    .sort((a, b) => distanceOf(a) - distanceOf(b));
  const evidence = [message && statusEvidence(pod, message), world.canSee("Node") && nodeByNode(fits)];
  return { message, nodes: fits, evidence: evidence.filter(isPresent) };
}

/** k3s runs flannel inside its own process, with no chart or pod to show for it, unless it is told not to. */
export function hasBuiltInFlannel({ view }: World): boolean {
  const servers = view
    .list("Node")
    .filter((node) => distributionOfNode(node) === "k3s")
    .map(nodeArgsOf)
    .filter(([role]) => role === "server");
  return servers.length > 0 && servers.every((args) => flagValues(args, "flannel-backend").at(-1) !== "none");
}
