import { compareEvents } from "@/lib/diagnose/evidence";
import type { LogLocation } from "@/lib/diagnose/finding";
import { jobNameOf } from "@/lib/helm/source";
import { refOf } from "@/lib/kube/refs";
import { type ClusterView, INDEX } from "@/lib/kube/state";
import { createdAt, eventTime } from "@/lib/kube/time";
import type { ContainerState, ContainerStatus, HelmChart, Job, KubeEvent, Pod } from "@/lib/kube/types";

/** One run of Helm: a Job, its pod, and that pod's attempts. */

export type Exit = NonNullable<ContainerState["terminated"]>;

/** The install Job, or the delete Job once the chart is being deleted. */
export function jobOf(view: ClusterView, chart: HelmChart): Job | undefined {
  const name = jobNameOf(chart, chart.metadata.deletionTimestamp ? "delete" : "install");
  const job = view.get("Job", { ...refOf(chart), name });
  return job?.metadata.deletionTimestamp ? undefined : job;
}

/** Events about the chart's Job and those that it replaced, oldest first. Between two runs, nothing else shows them. */
export function jobEventsOf(view: ClusterView, chart: HelmChart): KubeEvent[] {
  const name = jobNameOf(chart, chart.metadata.deletionTimestamp ? "delete" : "install");
  return view.find("Event", INDEX.about({ ...refOf(chart), kind: "Job", name })).sort(compareEvents);
}

/** How many of the chart's Jobs have completed since then, as far as Events tell. */
export function runsCompletedSince(view: ClusterView, chart: HelmChart, since: number): number {
  return jobEventsOf(view, chart).filter((event) => event.reason === "Completed" && eventTime(event) > since).length;
}

/** Newest first, those of earlier Jobs included. */
export function podsOf(view: ClusterView, chart: HelmChart): Pod[] {
  return view.find("Pod", INDEX.chart(refOf(chart))).sort((a, b) => createdAt(b) - createdAt(a));
}

export function podOfJob(pods: readonly Pod[], job: Job): Pod | undefined {
  const own = pods.filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ name, uid }) => name === job.metadata.name && uid === job.metadata.uid),
  );
  return own.find((pod) => !pod.metadata.deletionTimestamp && pod.status?.phase !== "Failed") ?? own[0];
}

export function envOf(job: Job | undefined, name: string): string | undefined {
  const variable = job?.spec?.template?.spec?.containers?.[0]?.env?.find((one) => one.name === name);
  return variable && (variable.value ?? "");
}

export function imageOfJob(job: Job | undefined): string | undefined {
  return job?.spec?.template?.spec?.containers?.[0]?.image;
}

/** Whether the Job was plainly made from another spec. What it does not show counts as equal. */
export function differsFromSpec(job: Job, { spec = {} }: HelmChart, { comparesImage = true } = {}): boolean {
  const differs = (name: string, value = ""): boolean => (envOf(job, name) ?? value) !== value;
  return (
    differs("REPO", spec.repo) ||
    differs("VERSION", spec.version) ||
    (Boolean(spec.targetNamespace) && differs("TARGET_NAMESPACE", spec.targetNamespace)) ||
    !(envOf(job, "CHART") ?? spec.chart ?? "").endsWith(spec.chart ?? "") ||
    (comparesImage && Boolean(spec.jobImage) && imageOfJob(job) !== spec.jobImage?.trim()) ||
    Boolean(spec.bootstrap) !== Boolean(job.spec?.template?.spec?.hostNetwork)
  );
}

/** An injected sidecar can come first. */
export function helmContainerOf(pod: Pod | undefined): ContainerStatus | undefined {
  const statuses = pod?.status?.containerStatuses;
  return statuses?.find(({ name }) => name === "helm") ?? statuses?.[0];
}

/** How the last finished attempt ended. */
export function lastExitOf(pod: Pod | undefined): Exit | undefined {
  const container = helmContainerOf(pod);
  return container?.state?.terminated ?? container?.lastState?.terminated;
}

export interface Attempt {
  log: LogLocation;
  /** Changes whenever this location comes to mean another log, or the log is complete. */
  version: string;
  /** Counts the container's starts from 1. */
  number: number;
  isRunning: boolean;
}

/** The attempts of a container whose logs the kubelet may still have, the latest first. */
export function attemptsOf(pod: Pod, container: ContainerStatus): Attempt[] {
  const { name, state, lastState, restartCount = 0 } = container;
  const isRunning = Boolean(state?.running);
  const attempt = (previous: boolean): Attempt => {
    // Between two starts, both locations give the last log.
    const number = restartCount + (previous && !state?.waiting ? 0 : 1);
    return {
      log: { namespace: refOf(pod).namespace, pod: pod.metadata.name, container: name, previous, attempt: number },
      version: `${pod.metadata.uid}:${restartCount}:${isRunning}`,
      number,
      isRunning: isRunning && !previous,
    };
  };
  const hasStarted = isRunning || state?.terminated || lastState?.terminated;
  return [...(hasStarted ? [attempt(false)] : []), ...(lastState?.terminated ? [attempt(true)] : [])];
}
