import { isHeldByHiddenTaint, isUnscheduled } from "@/lib/diagnose/placement";
import { releaseWant } from "@/lib/diagnose/wants";
import { mergeLayers, usesSecrets } from "@/lib/helm/layers";
import { recordKindOf } from "@/lib/helm/revisions";
import { jobNameOf, releaseNameOf } from "@/lib/helm/source";
import { getIn, jsonEqual, leavesOf } from "@/lib/kube/json";
import { isWorkloadKind, type Kind, WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { HELM_FINALIZERS } from "@/lib/kube/marks";
import { conditionOf } from "@/lib/kube/nodes";
import type { ObjectRef } from "@/lib/kube/refs";
import { createdAt, eventTime, parseDuration, timeOf } from "@/lib/kube/time";
import type { Job } from "@/lib/kube/types";
import { MASK } from "@/lib/redact/text";
import type { ChartSubject } from "./chart";
import { helmContainerOf, jobEventsOf, podsOf, runsCompletedSince } from "./run";
import { serviceWaitOf } from "./services";
import { DEFAULT_HELM_TIMEOUT, MAX_BACK_OFF, PATIENCE, type Wait } from "./wait";
import { rolloutWaitOf } from "./workloads";

type Outcome = Wait | "hidden" | undefined;

/** Walks the chain to the first link that has not delivered. A chart is healthy only if the walk finds none. */
export function chartWaitOf(chart: ChartSubject): Outcome {
  const { job, object, world } = chart;
  const isHeldByHelm = object.metadata.finalizers?.some((finalizer) => HELM_FINALIZERS.includes(finalizer));
  if (chart.isDeleting && (chart.isIgnored || !isHeldByHelm || chart.isJobComplete)) {
    const since = Math.max(timeOf(object.metadata.deletionTimestamp), timeOf(job?.status?.completionTime));
    return { on: "deletion", since, limit: PATIENCE, what: "its finalizers to be removed" };
  }
  if (chart.isIgnored) return undefined;
  if (!job) return world.canSee("Job", chart.ref.namespace) ? jobWait(chart) : "hidden";
  if (!chart.isJobComplete) {
    const wait = runWait(chart, job);
    return typeof wait === "object" && mayLoopUnseen(chart) ? { ...wait, isBlind: true } : wait;
  }
  const wait = releaseWait(chart, job) ?? workloadWait(chart) ?? serviceWaitOf(world, chart.index, chart.workloads());
  // Health is proven without these, but a warning could hide in them, so their absence is noted.
  if (!wait) for (const kind of ["HelmChartConfig", "Pod"] as const) world.canSee(kind, chart.ref.namespace);
  return wait;
}

/** A run that follows a completed one with no edit between them may be part of a loop, which only the records show. */
function mayLoopUnseen({ object, world, release, editedAt }: ChartSubject): boolean {
  return runsCompletedSince(world.view, object, editedAt) > 0 && !world.canSee(recordKindOf(object), release.namespace);
}

/** No controller can create a Job in a namespace that is being deleted. */
export function isInClosingNamespace({ isDeleting, world, ref, object }: ChartSubject): boolean {
  if (!isDeleting) return false;
  const name = { namespace: "", name: ref.namespace };
  const version = `${object.metadata.resourceVersion}`;
  const namespace = world.peek({ type: "object", kind: "Namespace", name, version });
  return namespace.status === "ready" && Boolean(namespace.value?.metadata.deletionTimestamp);
}

function jobWait({ object, world, ref, editedAt, newest, isDeleting }: ChartSubject): Wait {
  const action = isDeleting ? "delete" : "install";
  const lastRun = jobEventsOf(world.view, object).slice(-1);
  const since = Math.max(
    createdAt(object),
    editedAt,
    timeOf(object.metadata.deletionTimestamp),
    newest?.changedAt ?? 0,
    world.view.jobRemovedAt({ ...ref, name: jobNameOf(object, action) }),
    ...lastRun.map(eventTime),
    ...podsOf(world.view, object).map(({ metadata }) => timeOf(metadata.deletionTimestamp)),
  );
  // Between two runs, only the records show whether it is a loop.
  const isBlind = lastRun.length > 0 && !world.canSee(recordKindOf(object), releaseNameOf(object).namespace);
  return { on: "job", since, limit: PATIENCE, what: `helm-controller to create the ${action} Job`, isBlind };
}

function runWait({ pod, world, ref, spec, fixedAt }: ChartSubject, job: Job): Outcome {
  if (!pod) {
    if (!world.canSee("Pod", ref.namespace)) return "hidden";
    const since = Math.max(createdAt(job), timeOf(conditionOf(job, "Suspended")?.lastTransitionTime));
    return { on: "pod", since, limit: PATIENCE, what: "the Job to create its pod" };
  }
  if (isUnscheduled(pod)) {
    const isBlind = isHeldByHiddenTaint(world, pod);
    return { on: "node", since: createdAt(pod), limit: PATIENCE, what: "a node to take the pod", isBlind };
  }
  const { running, terminated } = helmContainerOf(pod)?.state ?? {};
  const fixed = running ? undefined : fixedAt();
  if (fixed) return { on: "start", since: fixed, limit: MAX_BACK_OFF + PATIENCE, what: "the pod's next try" };
  if (terminated)
    return { on: "helm", since: timeOf(terminated.finishedAt), limit: PATIENCE, what: "the Job to finish" };
  if (running) {
    const limit = (parseDuration(spec.timeout ?? "") ?? DEFAULT_HELM_TIMEOUT) + PATIENCE;
    return { on: "helm", since: timeOf(running.startedAt), limit, what: "Helm to finish" };
  }
  const since = timeOf(conditionOf(pod, "PodScheduled")?.lastTransitionTime) || createdAt(pod);
  return { on: "start", since, limit: PATIENCE, what: "the pod to start" };
}

function releaseWait(chart: ChartSubject, job: Job): Outcome {
  const { newest, world } = chart;
  if (!world.canSee(recordKindOf(chart.object), chart.release.namespace))
    // Workloads name their release themselves, so their trouble shows without it.
    return rolloutWaitOf(world, chart.workloads()) ?? "hidden";
  if (newest?.status !== "deployed") {
    const since = Math.max(timeOf(job.status?.completionTime), newest?.changedAt ?? 0);
    // Someone may be running Helm by hand, which has its own timeout.
    const limit = newest && newest.createdAt > timeOf(job.status?.completionTime) ? DEFAULT_HELM_TIMEOUT : PATIENCE;
    return {
      on: "release",
      since,
      limit,
      what: newest ? `the release to leave ${newest.status}` : "the release record",
    };
  }
  // A damaged record fails Helm's next run.
  if (!chart.releaseFacts() && world.isDamaged(releaseWant(newest))) return "hidden";
  return chart.editedAt > createdAt(job) && hasUnappliedValues(chart) ? jobWait(chart) : undefined;
}

/** A Job does not show its values, but the release does. */
function hasUnappliedValues(chart: ChartSubject): boolean {
  const stored =
    usesSecrets(chart.object, chart.config) || chart.layers().length === 0 ? undefined : chart.releaseFacts()?.config;
  const isMasked = (value: unknown): boolean => JSON.stringify(value ?? "").includes(MASK);
  return (
    stored !== undefined &&
    leavesOf(mergeLayers(chart.layers())).some(({ path, value }) => {
      const applied = getIn(stored, path);
      return value !== null && !jsonEqual(value, applied) && !isMasked(value) && !isMasked(applied);
    })
  );
}

/** Workloads that the release holds and the cluster does not. */
export function missingWorkloadsOf(chart: ChartSubject): ObjectRef[] {
  const objects = chart.releaseFacts()?.objects ?? [];
  return objects.flatMap(({ kind, apiVersion, name, namespace = chart.release.namespace }) => {
    const isMissing =
      isWorkloadKind(kind) &&
      apiVersion === "apps/v1" &&
      !chart.world.view.get(kind, { namespace, name }) &&
      chart.world.canSee(kind, namespace);
    return isMissing ? [{ kind, namespace, name }] : [];
  });
}

/** A kind that cannot be seen does not matter to a release that holds none of it. */
export function hiddenWorkloadKindsOf(chart: ChartSubject): Kind[] {
  const mayHold = (kind: string): boolean => chart.releaseFacts()?.objects.some((one) => one.kind === kind) ?? true;
  return WORKLOAD_KINDS.filter((kind) => chart.world.view.gapOf(kind, chart.release.namespace) && mayHold(kind));
}

function workloadWait(chart: ChartSubject): Outcome {
  const { world, release } = chart;
  const rollout = rolloutWaitOf(world, chart.workloads());
  if (rollout) return rollout;
  if (hiddenWorkloadKindsOf(chart).some((kind) => !world.canSee(kind, release.namespace))) return "hidden";
  const [missing] = missingWorkloadsOf(chart);
  return (
    missing && {
      on: "workloads",
      since: chart.newest?.changedAt ?? 0,
      limit: PATIENCE,
      what: `${missing.kind} ${missing.name} to appear`,
    }
  );
}
