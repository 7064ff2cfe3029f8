import type { Detection } from "@/lib/diagnose/finding";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { ownPodsOf, stubOf, unreadyAmong } from "@/lib/diagnose/subjects/workloads";
import { firstOf, isPresent, uniqueBy } from "@/lib/kube/collections";
import { conditionOf } from "@/lib/kube/nodes";
import type { Workload } from "@/lib/kube/types";
import { type Advice, adviceFor, chartOf } from "./change";
import type { Explanation, Reason } from "./reason";
import { REASONS } from "./registry";
import { type PodOwner, troubledPodsOf } from "./troubled-pod";

export interface Explained {
  owner: PodOwner;
  /** Its summary completes "… is not ready: …". */
  detection: Detection;
}

export function detectionOf(owner: PodOwner, reason: Reason, explanation: Explanation): Detection {
  const { steps, evidence, fixes = [], ...rest } = explanation;
  const advice = steps
    .filter(isPresent)
    .map((step): Advice => ("keys" in step ? adviceFor(owner, step) : { steps: [step] }));
  return {
    reason: reason.name,
    why: reason.meaning,
    ...rest,
    evidence: [...evidence, ...advice.map((one) => one.evidence)].filter(isPresent),
    steps: uniqueBy(
      advice.flatMap((one) => one.steps),
      ({ text }) => text,
    ),
    fixes: uniqueBy([...advice.map(({ fix }) => fix), ...fixes].filter(isPresent), ({ id }) => id),
  };
}

/** The first reason that explains any pod of these owners: one workload's trouble is often what another waits for. */
export function explainPods(owners: readonly PodOwner[], reasons: readonly Reason[] = REASONS): Explained | undefined {
  const cases = owners.map((owner) => ({ owner, pods: troubledPodsOf(owner) }));
  return firstOf(reasons, (reason) =>
    firstOf(cases, ({ owner, pods }) => {
      if (reason.isLastResort && !owner.isOverdue) return undefined;
      const explanation =
        firstOf(pods, (pod) => (reason.isPatient && pod.isYoung ? undefined : reason.pod?.(pod))) ??
        reason.owner?.(owner);
      return explanation && { owner, detection: detectionOf(owner, reason, explanation) };
    }),
  );
}

export function installOwnerOf(chart: ChartSubject): PodOwner | undefined {
  const { job, pod } = chart;
  return job && { subject: chart, role: "install", object: job, pods: pod ? [pod] : [], isOverdue: false };
}

/** The install pod's trouble, by the reasons of these groups. */
export function explainInstallPod(chart: ChartSubject, ...groups: Reason["group"][]): Detection | undefined {
  return explainPods(
    [installOwnerOf(chart)].filter(isPresent),
    REASONS.filter(({ group }) => groups.includes(group)),
  )?.detection;
}

export function workloadOwnerOf(subject: Subject, object: Workload): PodOwner {
  const isObserved = (object.status?.observedGeneration ?? 0) >= (object.metadata.generation ?? 0);
  const isOverdue =
    (isObserved && conditionOf(object, "Progressing")?.reason === "ProgressDeadlineExceeded") ||
    subject.overdueOn("workloads")?.workload === object;
  return { subject, role: "workload", object, pods: ownPodsOf(subject.world, object) ?? [], isOverdue };
}

/** A Job of the release, such as a migration, is often what its workloads wait for. */
function jobOwnersOf(subject: Subject): PodOwner[] {
  const chart = chartOf(subject);
  if (!chart) return [];
  const jobs = chart.releaseFacts()?.objects.filter(({ kind }) => kind === "Job") ?? [];
  return jobs.flatMap((job): PodOwner[] => {
    const object = stubOf(job, chart.release);
    const pods = ownPodsOf(subject.world, object) ?? [];
    return pods.some(({ status }) => status?.phase === "Succeeded")
      ? []
      : [{ subject, role: "workload", object, pods, isOverdue: false }];
  });
}

/** The workloads that are short of pods, and the Jobs that they may be waiting for. */
export function failingOwnersOf(subject: Subject): PodOwner[] {
  const owners = unreadyAmong(subject.world, subject.workloads()).map((workload) => workloadOwnerOf(subject, workload));
  return owners.length > 0 ? [...jobOwnersOf(subject), ...owners] : [];
}
