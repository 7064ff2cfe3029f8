import { explainCloudTaint } from "@/lib/diagnose/cloud";
import { argumentEvidence } from "@/lib/diagnose/evidence";
import type { Detection, DetectionDraft } from "@/lib/diagnose/finding";
import {
  hasBuiltInFlannel,
  type NetworkWait,
  networkWaitOf,
  type Prerequisite,
  PREREQUISITE_NAMES,
} from "@/lib/diagnose/placement";
import {
  blockerAmong,
  followsStep,
  providersOf,
  unreadyProvidersOf,
  workloadsWithRole,
} from "@/lib/diagnose/providers";
import { explainPods, installOwnerOf, workloadOwnerOf } from "@/lib/diagnose/reasons/explain";
import { networkSetupFailed } from "@/lib/diagnose/reasons/start-up/network-setup-failed";
import type { PodOwner } from "@/lib/diagnose/reasons/troubled-pod";
import type { Rule } from "@/lib/diagnose/rule";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { unreadyAmong, unreadyPodsOf } from "@/lib/diagnose/subjects/workloads";
import { firstOf } from "@/lib/kube/collections";
import { isUnmanaged } from "@/lib/kube/marks";
import { flagOf } from "@/lib/kube/nodes";
import { keyOf, subjectRef, type SubjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt } from "@/lib/kube/time";
import type { Pod } from "@/lib/kube/types";

/** No provider is stuck or at work. */
function explainUnblocked(
  subject: Subject,
  wait: NetworkWait,
  need: Prerequisite,
  providers: readonly SubjectRef[],
): DetectionDraft {
  const { world } = subject;
  const what = PREREQUISITE_NAMES[need];
  const isProvided = providers.length > 0 || workloadsWithRole(world, need).length > 0;
  if (!isProvided && need === "cni" && hasBuiltInFlannel(world)) {
    const text = "Flannel runs inside k3s and has no pods. Look for its errors on the node.";
    return {
      summary: "Waits for the pod network: the flannel built into k3s is not working",
      fault: "The flannel built into k3s is not working",
      steps: [{ text, command: "journalctl -u k3s -u k3s-agent | grep -i flannel" }],
    };
  }
  const unmanaged =
    isProvided || wait.hasPlugin ? undefined : world.view.find("HelmChart", INDEX.role(need)).find(isUnmanaged);
  if (unmanaged) {
    const { name } = unmanaged.metadata;
    return {
      summary: `Waits for the ${what}, which ${name} would provide if it were not marked unmanaged`,
      blockedBy: subjectRef("HelmChart", unmanaged.metadata),
      steps: [{ text: `Nothing needs changing here. Remove the unmanaged annotation from ${name}.` }],
    };
  }
  if (need === "cloud") return explainCloudTaint(subject);
  if (isProvided || wait.hasPlugin) {
    const text = `The ${what} is installed but does not work on these nodes. Check it there.`;
    return {
      summary: `Waits for a ${what}, which is installed but not working`,
      fault: `The ${what} is installed, but the nodes still lack it`,
      steps: [{ text, tool: "nodes" }],
    };
  }
  const [server, flag] =
    firstOf(world.view.list("Node"), (node) =>
      firstOf(["cni", "flannel-backend"], (one) => (flagOf(node, one) === "none" ? ([node, one] as const) : undefined)),
    ) ?? [];
  const text = `No addon installs a ${what}. Add its chart, with bootstrap: true, or ${flag ? `take ${flag}: none out of the servers' config.yaml` : "check the servers for a disabled one"}.`;
  return {
    summary: `Waits for a ${what}, and nothing provides one`,
    fault: `The cluster has no ${what}`,
    evidence: server && flag ? [argumentEvidence(server, flag)] : [],
    steps: [{ text, tool: "nodes" }],
  };
}

function detect(owner: PodOwner, pod: Pod): Detection | undefined {
  const { subject } = owner;
  const { world, ref } = subject;
  const wait = networkWaitOf(world, pod);
  if (!wait) return undefined;
  const isServed = wait.hasPlugin && hasBuiltInFlannel(world);
  const options = wait.needs.map((need) => ({
    need,
    providers: isServed ? unreadyProvidersOf(world, need) : providersOf(world, need),
  }));
  // The provider's own pods do not wait for it; something else is wrong with them.
  const foreign = options.filter(
    ({ providers }) =>
      !providers.some(
        ({ kind, name, namespace }) => kind === ref.kind && name === ref.name && namespace === ref.namespace,
      ),
  );
  const ranked = foreign.map((option) => ({ ...option, blocker: blockerAmong(world, ref, option.providers) }));
  const chosen = ranked.find(({ blocker }) => blocker && blocker.state !== "working") ?? ranked[0];
  if (!chosen) return undefined;
  const { need, providers, blocker } = chosen;
  // Where the two providers wait for each other, it is the network's pods that must bear the cloud's taint.
  const itsBlocker = blocker && world.verdictOf(blocker.ref)?.findings[0]?.blockedBy;
  const isMutual = blocker && (!blocker.state || (itsBlocker && keyOf(itsBlocker) === keyOf(ref)));
  if (need === "cloud" && isMutual && owner.role === "workload" && pod.spec?.hostNetwork) return undefined;
  if ((!blocker || blocker.state === "working") && world.isWithin(PATIENCE, createdAt(pod))) return undefined;

  const onNode =
    blocker?.state === "stuck" ? undefined : explainPods([{ ...owner, pods: [pod] }], [networkSetupFailed])?.detection;
  if (onNode) return { ...onNode, summary: `Its pod gets no network: ${onNode.summary}` };
  if (!blocker) {
    const explained = explainUnblocked(subject, wait, need, providers);
    return { ...explained, evidence: [...(explained.evidence ?? []), ...wait.evidence] };
  }
  return {
    summary: `Waits for the ${PREREQUISITE_NAMES[need]}, which ${blocker.ref.name} has yet to provide`,
    evidence: wait.evidence,
    blockedBy: blocker.ref,
    steps: [followsStep(blocker.ref)],
  };
}

function detectInWorkloads(subject: Subject): Detection | undefined {
  if (!subject.waitingOn("workloads")) return undefined;
  return firstOf(unreadyAmong(subject.world, subject.workloads()), (workload) =>
    firstOf(unreadyPodsOf(subject.world, workload) ?? [], (pod) => detect(workloadOwnerOf(subject, workload), pod)),
  );
}

export const waitingForNetwork: Rule = {
  code: "waiting-for-network",
  stage: "pod",
  severity: "error",
  title: "It waits for the pod network",
  meaning:
    "Nodes take no ordinary pods until a CNI, and on a cloud the cloud provider, has set them up. This subject is sound and waits its turn. It must not be given bootstrap.",
  remedy: "Fix the chart that provides the network. Nothing needs changing here.",
  addon: detectInWorkloads,
  chart(chart) {
    const owner = installOwnerOf(chart);
    return owner && chart.pod && chart.waitingOn("node", "start") ? detect(owner, chart.pod) : detectInWorkloads(chart);
  },
};
