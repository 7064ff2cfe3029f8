import { lookUp } from "@/lib/diagnose/look-up";
import { type Fit, fitOf, isHeldByHiddenTaint } from "@/lib/diagnose/placement";
import type { World } from "@/lib/diagnose/world";
import type { Hook } from "@/lib/helm/release-facts";
import { isPresent } from "@/lib/kube/collections";
import { isWorkloadKind } from "@/lib/kube/kinds";
import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { describeRef, keyOf, type NamespacedName, refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt, MINUTE, SECOND, timeOf } from "@/lib/kube/time";
import type { KubeObject, Pod, Workload } from "@/lib/kube/types";
import type { Wait } from "./wait";

const DEFAULT_PROGRESS_DEADLINE = 10 * MINUTE;

export interface Readiness {
  ready: number;
  wanted: number;
  isReady: boolean;
}

export function readinessOf({ kind, metadata, spec, status = {} }: Workload): Readiness {
  const isDaemonSet = kind === "DaemonSet";
  const wanted = isDaemonSet ? (status.desiredNumberScheduled ?? 0) : (spec?.replicas ?? 1);
  const ready = (isDaemonSet ? status.numberReady : status.readyReplicas) ?? 0;
  const updated = (isDaemonSet ? status.updatedNumberScheduled : status.updatedReplicas) ?? 0;
  const rollsByHand =
    spec?.paused || spec?.updateStrategy?.type === "OnDelete" || spec?.updateStrategy?.rollingUpdate?.partition;
  // Old pods keep the ready count up while the new ones fail.
  const hasOldPods = kind === "Deployment" && (status.replicas ?? 0) > updated;
  const isRolledOut = Boolean(rollsByHand) || (updated >= wanted && !hasOldPods);
  const isObserved = (status.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  return { ready, wanted, isReady: isObserved && isRolledOut && ready >= wanted };
}

/** The pods of a workload or Job, newest first. Their Warnings, and failing that the clock, refresh the list. */
export function ownPodsOf(world: World, owner: Workload): Pod[] | undefined {
  const { namespace, name } = refOf(owner);
  const labels = owner.spec?.selector ?? { matchLabels: { "job-name": name } };
  const warnings = world.view.find("Event", INDEX.podWarnings({ namespace, name }));
  const newest = Math.max(0, ...warnings.map((event) => Number(event.metadata.resourceVersion) || 0));
  const version = `${owner.metadata.resourceVersion}:${newest}:${world.period(MINUTE)}`;
  const pods: Pod[] | undefined = world.fetch({ type: "objects", kind: "Pod", namespace, labels, version });
  return pods?.toSorted((a, b) => createdAt(b) - createdAt(a));
}

/** Whether its owner still waits for this pod. Evicted pods stay listed long after their replacements are up. */
export function isAwaited(pod: Pod, owner: Workload): boolean {
  const phase = pod.status?.phase;
  const isOver = phase === "Succeeded" || (phase === "Failed" && isWorkloadKind(owner.kind));
  return !pod.metadata.deletionTimestamp && !isTrue(pod, "Ready") && !isOver;
}

export function unreadyPodsOf(world: World, owner: Workload): Pod[] | undefined {
  return ownPodsOf(world, owner)?.filter((pod) => isAwaited(pod, owner));
}

export function revisionOf({ metadata: { labels } }: Pod): string | undefined {
  return labels?.["pod-template-hash"] ?? labels?.["controller-revision-hash"];
}

/** Whether only the pod's twins keep it off the node that comes nearest: they may not share one. */
export function lacksOwnNode(pod: Pod, fit: Fit | undefined, siblings: readonly Pod[]): boolean {
  const isTwin = (other: Pod): boolean =>
    revisionOf(other) === revisionOf(pod) && siblings.some((one) => keyOf(refOf(one)) === keyOf(refOf(other)));
  const obstacles = fit?.nodes[0]?.obstacles ?? [];
  const byTwins = obstacles.filter(({ predicate, holders }) => predicate !== "resources" && holders?.every(isTwin));
  return byTwins.length > 0 && obstacles.every((one) => byTwins.includes(one) || one.predicate === "resources");
}

/** The pods that have no node of their own, if the workload is up and lacks nothing else. */
export function spareReplicasOf(world: World, workload: Workload): Pod[] {
  const { ready, isReady } = readinessOf(workload);
  const { replicas = 0, updatedReplicas = 0 } = workload.status ?? {};
  if (isReady || ready === 0 || workload.kind === "DaemonSet" || replicas > updatedReplicas) return [];
  const pods = ownPodsOf(world, workload) ?? [];
  const unready = pods.filter((pod) => isAwaited(pod, workload));
  return unready.every((pod) => lacksOwnNode(pod, fitOf(world, pod), pods)) ? unready : [];
}

/** Workloads that are short of pods, other than of spare ones. */
export function unreadyAmong(world: World, workloads: readonly Workload[]): Workload[] {
  return workloads.filter(
    (workload) => !readinessOf(workload).isReady && spareReplicasOf(world, workload).length === 0,
  );
}

function unreadySince(world: World, workload: Workload): number {
  const conditions = (workload.status?.conditions ?? []).map((one) =>
    timeOf(one.lastUpdateTime ?? one.lastTransitionTime),
  );
  const pods = (unreadyPodsOf(world, workload) ?? []).map(
    (pod) => timeOf(conditionOf(pod, "Ready")?.lastTransitionTime) || createdAt(pod),
  );
  return Math.max(
    createdAt(workload),
    workload.facts?.specChangedAt ?? 0,
    ...conditions,
    pods.length > 0 ? Math.min(...pods) : 0,
  );
}

/** The rollout whose deadline comes first. */
export function rolloutWaitOf(world: World, workloads: readonly Workload[]): Wait | undefined {
  const waits = unreadyAmong(world, workloads).map((workload): Wait => {
    const { ready, wanted } = readinessOf(workload);
    const seconds = workload.spec?.progressDeadlineSeconds;
    return {
      on: "workloads",
      workload,
      isBlind: unreadyPodsOf(world, workload)?.some((pod) => isHeldByHiddenTaint(world, pod)) ?? true,
      since: unreadySince(world, workload),
      // The largest 32-bit value turns the deadline off.
      limit: seconds && seconds < 2 ** 31 - 1 ? seconds * SECOND : DEFAULT_PROGRESS_DEADLINE,
      what: `${describeRef(refOf(workload))} to be ready (${ready} of ${wanted})`,
    };
  });
  return waits.sort((a, b) => a.since + a.limit - (b.since + b.limit))[0];
}

/** A hook's pods, newest first; undefined if it is of a kind that has none, or they cannot be read. */
export function hookPodsOf(world: World, hook: KubeObject): Pod[] | undefined {
  if (hook.kind === "Pod") return [lookUp(world, "Pod", refOf(hook))].filter(isPresent);
  return hook.kind === "Job" ? ownPodsOf(world, hook) : undefined;
}

/** Stands for a hook or Job of a release, of which only the name is known. */
export function stubOf(
  { kind, name, namespace }: Pick<Hook, "kind" | "name" | "namespace">,
  release: NamespacedName,
): KubeObject {
  return {
    apiVersion: kind === "Job" ? "batch/v1" : "v1",
    kind,
    metadata: { name, namespace: namespace ?? release.namespace },
  };
}
