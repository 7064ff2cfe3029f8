import { statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { isHeldByHiddenTaint } from "@/lib/diagnose/placement";
import { describePull, type PullFailure, pullFailureOf } from "@/lib/diagnose/pulls";
import type { World } from "@/lib/diagnose/world";
import { firstOf } from "@/lib/kube/collections";
import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { describeRef, refOf } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt, MINUTE, SECOND, timeOf } from "@/lib/kube/time";
import type { Pod, Workload } from "@/lib/kube/types";
import type { Exit } from "./run";
import type { Wait } from "./wait";

const DEFAULT_PROGRESS_DEADLINE = 10 * MINUTE;
/** After a run this long, the kubelet too forgets the crashes before it. */
const STABLE_RUN = 10 * MINUTE;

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

/** The pods of a workload or Job that are not ready. Their Warnings, and failing that the clock, refresh the list. */
export function unreadyPodsOf(world: World, owner: Workload): Pod[] | undefined {
  const { namespace, name } = refOf(owner);
  const labels = owner.spec?.selector ?? { matchLabels: { "job-name": name } };
  const warnings = world.view.find("Event", INDEX.podWarnings({ namespace, name }));
  const newest = Math.max(0, ...warnings.map((event) => Number(event.metadata.resourceVersion) || 0));
  const version = `${owner.metadata.resourceVersion}:${newest}:${world.period(MINUTE)}`;
  const pods: Pod[] | undefined = world.fetch({ type: "objects", kind: "Pod", namespace, labels, version });
  // Evicted pods stay listed long after their replacements are up.
  const isOver = (pod: Pod): boolean =>
    owner.kind !== "Job" && (pod.status?.phase === "Failed" || pod.status?.phase === "Succeeded");
  return pods
    ?.filter((pod) => !pod.metadata.deletionTimestamp && !isTrue(pod, "Ready") && !isOver(pod))
    .sort((a, b) => createdAt(b) - createdAt(a));
}

export interface PodFailure {
  pod: Pod;
  /** Completes "… is not ready: …". */
  reason: string;
  evidence: Evidence;
  pull?: PullFailure;
}

/** Restarts are counted over a pod's life, reboots of its node included. Those end a long run, or one for no known reason. */
function isEarlyExit(exit: Exit | undefined): boolean {
  if (!exit || exit.reason === "Unknown") return false;
  const startedAt = timeOf(exit.startedAt);
  return startedAt === 0 || timeOf(exit.finishedAt) - startedAt < STABLE_RUN;
}

/** Something that has already gone wrong in a pod, as opposed to something that takes time. */
export function podFailureOf(world: World, pod: Pod): PodFailure | undefined {
  const pull = pullFailureOf(world, pod);
  if (pull) return { pod, reason: describePull(pull), evidence: pull.evidence, pull };
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  return firstOf(statuses, ({ name, ready, state, lastState, restartCount = 0 }): PodFailure | undefined => {
    const { reason = "", message = "" } = state?.waiting ?? {};
    if (/^(CreateContainer|RunContainer)/.test(reason)) {
      return {
        pod,
        reason: `its container ${name} cannot start`,
        evidence: statusEvidence(pod, `${reason}: ${message}`),
      };
    }
    const exit = state?.terminated ?? lastState?.terminated;
    // One crash at start-up is common; the third is a loop, whatever the container does just now.
    const isLooping =
      reason === "CrashLoopBackOff" ||
      (!ready &&
        restartCount >= 2 &&
        // A server that keeps exiting with 0 is looping too; an init container that did so counts as ready.
        isEarlyExit(exit) &&
        (!state?.running || world.isWithin(MINUTE, timeOf(state.running.startedAt))));
    if (!isLooping) return undefined;
    const text = `Container ${name} exited with code ${exit?.exitCode ?? "unknown"} (${exit?.reason ?? reason}) and has restarted ${restartCount} times. ${exit?.message ?? ""}`;
    const verb =
      exit?.reason === "OOMKilled"
        ? "keeps running out of memory"
        : exit?.exitCode === 0
          ? "keeps exiting"
          : "keeps crashing";
    return { pod, reason: `its container ${name} ${verb}`, evidence: statusEvidence(pod, text.trim()) };
  });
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
  const waits = workloads
    .filter((workload) => !readinessOf(workload).isReady)
    .map((workload): Wait => {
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
