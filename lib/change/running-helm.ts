import type { KubeClient } from "@/lib/cluster/client";
import { listPages } from "@/lib/cluster/list";
import { helmContainerOf } from "@/lib/diagnose/subjects/run";
import { DEFAULT_HELM_TIMEOUT, PATIENCE } from "@/lib/diagnose/subjects/wait";
import { jobNameOf } from "@/lib/helm/source";
import { Failure, ignoring } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { conditionOf } from "@/lib/kube/nodes";
import { type NamespacedName, refOf } from "@/lib/kube/refs";
import { createdAt, parseDuration, SECOND, timeOf } from "@/lib/kube/time";
import type { HelmChart, Pod } from "@/lib/kube/types";
import { setTimeout as delay } from "node:timers/promises";
import type { ChangeContext } from "./plan";

/** Whether Helm is at work in a chart's install pod, and waiting for it to end. */

export interface RunningHelm {
  /** The uid of its pod. */
  pod: string;
  /** How many of this pod's tries have failed before. */
  failures: number;
  /** After this time, by the cluster's clock, it has stalled and is not waited for. */
  overdueAt: number;
}

const MAX_LABEL_LENGTH = 63;
const POLL = SECOND / 4;
/** A pod's status lags its container, so one that has only just been placed may be running Helm already. */
const START_UP = 10 * SECOND;

async function podsOfJob(client: KubeClient, { namespace, name }: NamespacedName): Promise<Pod[]> {
  const pods: Pod[] = [];
  // No Job can have a name that does not fit in a label.
  if (name.length > MAX_LABEL_LENGTH) return pods;
  const selection = { namespace, labels: { matchLabels: { "job-name": name } } };
  await listPages(client, resourceOf("Pod"), selection, (page) => pods.push(...page));
  return pods;
}

/** When the Helm in this pod began, if it is running or about to. */
function runningSince(pod: Pod, now: number): number | undefined {
  const { running, waiting, terminated } = helmContainerOf(pod)?.state ?? {};
  // On a node that is lost, a pod says running for ever.
  if (running) return conditionOf(pod, "Ready")?.status === "False" ? undefined : timeOf(running.startedAt);
  const isHeldUp = conditionOf(pod, "PodScheduled")?.status === "False" || pod.metadata.deletionTimestamp;
  const isStarting = !isHeldUp && !terminated && (waiting?.reason ?? "ContainerCreating") === "ContainerCreating";
  return isStarting && now - createdAt(pod) < START_UP ? createdAt(pod) : undefined;
}

/** The pods of Jobs that were replaced count too. `hidden` if pods may not be listed. */
export async function runningHelmOf(
  context: ChangeContext,
  chart: HelmChart,
): Promise<RunningHelm | "hidden" | undefined> {
  const job = { ...refOf(chart), name: jobNameOf(chart, "install") };
  const pods = await podsOfJob(context.client, job).catch(ignoring("forbidden"));
  if (!pods) return "hidden";
  const now = (await context.inspector()).source.now();
  const limit = (parseDuration(chart.spec?.timeout ?? "") ?? DEFAULT_HELM_TIMEOUT) + PATIENCE;
  const [running] = pods.flatMap((pod): RunningHelm[] => {
    const since = runningSince(pod, now);
    const failures = helmContainerOf(pod)?.restartCount ?? 0;
    return since === undefined ? [] : [{ pod: pod.metadata.uid ?? "", failures, overdueAt: since + limit }];
  });
  return running;
}

/** Resolves when this try has ended. The pod's next try is not waited for: under `reinstall`, it is the uninstall. */
export async function awaitHelm(context: ChangeContext, chart: HelmChart, awaited: RunningHelm): Promise<void> {
  const { source } = await context.inspector();
  while (source.now() < awaited.overdueAt) {
    await delay(POLL, undefined, { signal: context.signal });
    const running = await runningHelmOf(context, chart);
    if (typeof running !== "object" || running.pod !== awaited.pod || running.failures !== awaited.failures) return;
  }
  throw new Failure("unavailable", `Helm is still running for ${chart.metadata.name}, past its timeout.`, {
    cure: "Review the change again: a run that has stalled is not waited for.",
  });
}

/** A delete pod ignores SIGTERM, and could still uninstall the release after its Job is gone. */
export async function awaitPodsGone({ client, signal }: ChangeContext, job: NamespacedName): Promise<void> {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await delay(POLL, undefined, { signal })) {
    if ((await podsOfJob(client, job)).length === 0) return;
  }
  throw new Failure("unavailable", `The pod of ${job.name} is still there, so the finalizer stays.`, {
    cure: "Try again once the pod is gone.",
  });
}
