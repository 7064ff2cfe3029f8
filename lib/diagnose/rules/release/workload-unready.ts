import { eventEvidence, eventsAbout, statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection, Evidence, Step } from "@/lib/diagnose/finding";
import { EDIT_VALUES_STEP, RERUN_FIX, valueFix } from "@/lib/diagnose/offers";
import { isHeldByHiddenTaint, isUnscheduled, nodeByNode, schedulerMessageOf } from "@/lib/diagnose/placement";
import { isBeingCreated } from "@/lib/diagnose/pulls";
import type { Rule } from "@/lib/diagnose/rule";
import { missingWorkloadsOf } from "@/lib/diagnose/subjects/chart-wait";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { podFailureOf, readinessOf, unreadyPodsOf } from "@/lib/diagnose/subjects/workloads";
import { failedWebhookOf, mendProviderStep } from "@/lib/diagnose/webhooks";
import { firstOf } from "@/lib/kube/collections";
import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { describeRef, refOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { createdAt } from "@/lib/kube/time";
import type { KubeObject, Workload } from "@/lib/kube/types";

function report(workload: Workload, reason: string, evidence: Evidence[], steps: Step[]): Detection {
  const { ready, wanted } = readinessOf(workload);
  return {
    summary: `${workload.kind} ${workload.metadata.name} is not ready: ${reason}`,
    evidence: [...evidence, statusEvidence(workload, `${ready} of ${wanted} pods are ready.`)],
    steps,
  };
}

function describeStep(object: KubeObject): Step {
  const { kind, name, namespace } = refOf(object);
  return {
    text: `See all that Kubernetes says about the ${kind}.`,
    command: sh`kubectl describe ${kind.toLowerCase()} ${name}` + (namespace && sh` -n ${namespace}`),
  };
}

/** What has gone wrong already; a slow rollout has not. */
function detectFailure(subject: Subject, workload: Workload): Detection | undefined {
  const { world } = subject;
  const pods = unreadyPodsOf(world, workload) ?? [];
  const failure = firstOf(pods, (pod) => podFailureOf(world, pod));
  if (failure) {
    const { name, namespace } = refOf(failure.pod);
    const step: Step = failure.pull
      ? { text: "Correct the image, or set up the registry on the nodes.", tool: "registries" }
      : failure.reason.endsWith("cannot start")
        ? describeStep(failure.pod)
        : {
            text: "Read the pod's own log.",
            command: sh`kubectl logs ${name} -n ${namespace} --all-containers --previous`,
          };
    return report(workload, failure.reason, [failure.evidence], [step]);
  }
  const refusal = refusalOf(subject, workload);
  if (!refusal) return undefined;
  const webhook = failedWebhookOf(subject, refusal.text, workload.metadata.resourceVersion);
  const reason = `its pods are refused${webhook ? `, because the ${webhook.title} cannot be called` : ""}`;
  const blockedBy = webhook?.blocker;
  const step = blockedBy ? mendProviderStep(blockedBy) : describeStep(workload);
  return { ...report(workload, reason, [refusal], [step]), blockedBy };
}

/** Only a Deployment has a condition for this; the other kinds tell of it in Events. */
function refusalOf({ world }: Subject, workload: Workload): Evidence | undefined {
  if (isTrue(workload, "ReplicaFailure"))
    return statusEvidence(workload, conditionOf(workload, "ReplicaFailure")?.message ?? "");
  const event = eventsAbout(world, workload).findLast(({ reason }) => /^(Failed|Successful)Create$/.test(reason ?? ""));
  const isRefused =
    event?.reason === "FailedCreate" && /forbidden|denied|is invalid|failed calling webhook/.test(event.message ?? "");
  return isRefused && unreadyPodsOf(world, workload)?.length === 0 ? eventEvidence(event) : undefined;
}

/** A pod that has waited too long for a node, a volume or its sandbox. */
function detectLongWait({ world }: Subject, workload: Workload): Detection | undefined {
  return firstOf(unreadyPodsOf(world, workload) ?? [], (pod) => {
    if (pod.status?.phase !== "Pending" || world.isWithin(PATIENCE, createdAt(pod))) return undefined;
    if (isUnscheduled(pod)) {
      const message = schedulerMessageOf(pod) ?? "";
      if (isHeldByHiddenTaint(world, pod)) return undefined;
      const reason = /PersistentVolumeClaim/i.test(message) ? "its volume is not bound" : "no node takes its pod";
      return report(
        workload,
        reason,
        [statusEvidence(pod, message), nodeByNode(world, pod.spec ?? {})],
        [describeStep(pod)],
      );
    }
    const last = isBeingCreated(pod) ? eventsAbout(world, pod).at(-1) : undefined;
    return last?.type === "Warning"
      ? report(workload, "its pod cannot be set up", [eventEvidence(last)], [describeStep(pod)])
      : undefined;
  });
}

function detect(subject: Subject): Detection | undefined {
  if (!subject.waitingOn("workloads")) return undefined;
  const unready = subject.workloads().filter((workload) => !readinessOf(workload).isReady);
  // One workload's failure can be what another waits for, as with a CNI's agent and its controller.
  const failed =
    firstOf(unready, (workload) => detectFailure(subject, workload)) ??
    firstOf(unready, (workload) => detectLongWait(subject, workload));
  const late =
    unready.find(
      (workload) =>
        conditionOf(workload, "Progressing")?.reason === "ProgressDeadlineExceeded" &&
        (workload.status?.observedGeneration ?? 0) >= (workload.metadata.generation ?? 0),
    ) ?? subject.overdueOn("workloads")?.workload;
  if (failed || !late) return failed;
  const [pod] = unreadyPodsOf(subject.world, late) ?? [];
  const node = subject.world.view.get("Node", { namespace: "", name: pod?.spec?.nodeName ?? "" });
  if (node && conditionOf(node, "Ready")?.status === "Unknown") {
    const silence = statusEvidence(node, conditionOf(node, "Ready")?.message ?? "Its state is unknown.");
    return report(late, `the node ${node.metadata.name} is down`, [silence], [describeStep(node)]);
  }
  const warning = eventsAbout(subject.world, pod ?? late).findLast(({ type }) => type === "Warning");
  const reason = warning?.reason === "Unhealthy" ? "its probe keeps failing" : "its rollout has passed its deadline";
  return report(late, reason, warning ? [eventEvidence(warning)] : [], [describeStep(pod ?? late)]);
}

export const workloadUnready: Rule = {
  code: "workload-unready",
  stage: "release",
  severity: "error",
  title: "It is installed, but its pods are not ready",
  meaning:
    "Neither the install Job nor the server waits for what it installs, so both report success while the pods fail.",
  remedy: "Mend what the pod reports: often an image, a value or a volume.",
  addon: detect,
  chart(chart) {
    const unready = detect(chart);
    if (unready?.blockedBy) return unready;
    if (unready) return { ...unready, steps: [...(unready.steps ?? []), EDIT_VALUES_STEP], fixes: [valueFix()] };
    const [missing] = chart.overdueOn("workloads") ? missingWorkloadsOf(chart) : [];
    return (
      missing && {
        summary: `${describeRef(missing)} belongs to the release, but does not exist`,
        why: "It was deleted after the install. The controller does not watch what a release holds, so only another run brings it back.",
        evidence: [
          {
            source: `Release ${chart.release.name}, revision ${chart.newest?.number}`,
            text: `Its manifest holds ${describeRef(missing)}.`,
          },
        ],
        fixes: [RERUN_FIX],
      }
    );
  },
};
