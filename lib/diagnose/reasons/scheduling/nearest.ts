import type { Evidence } from "@/lib/diagnose/finding";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import type { Obstacle, Predicate } from "@/lib/kube/fit";
import type { KubeNode, Pod } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";

export interface Refusal {
  node: KubeNode;
  name: string;
  /** "the only node", "every node", or the node's name if others have other obstacles. */
  which: string;
  obstacles: [Obstacle, ...Obstacle[]];
  /** Names what else that node would then refuse the pod for. */
  rest?: Step;
  evidence: Evidence[];
}

/** Obstacles of these kinds on the node that comes nearest to taking the pod. */
export function refusalOf(pod: TroubledPod, ...predicates: Predicate[]): Refusal | undefined {
  const fit = pod.fit();
  const nearest = fit?.nodes[0];
  const isMeant = ({ predicate }: Obstacle): boolean => predicates.includes(predicate);
  const [first, ...more] = nearest?.obstacles.filter(isMeant) ?? [];
  if (!fit || !nearest || !first) return undefined;
  const { name } = nearest.node.metadata;
  const isShared = fit.nodes.every(({ obstacles }) => obstacles.some(({ reason }) => reason === first.reason));
  const total = pod.world.view.list("Node").length;
  const others = nearest.obstacles.filter((one) => !isMeant(one)).map(({ reason }) => reason);
  return {
    node: nearest.node,
    name,
    which: total === 1 ? "the only node" : isShared && fit.nodes.length === total ? "every node" : name,
    obstacles: [first, ...more],
    rest: others.length > 0 ? { text: `That alone is not enough: ${name} also ${others.join(", and ")}.` } : undefined,
    evidence: fit.evidence,
  };
}

export function reasonsOf({ obstacles }: Refusal): string {
  return obstacles.map(({ reason }) => reason).join(" and ");
}

export function holdersOf({ obstacles }: Refusal): Pod[] {
  return obstacles.flatMap(({ holders = [] }) => holders);
}
