import type { Detection } from "@/lib/diagnose/finding";
import { type NetworkWait, networkWaitOf, type Prerequisite, PREREQUISITE_NAMES } from "@/lib/diagnose/placement";
import { blockerAmong, providersOf, unreadyProvidersOf, workloadsWithRole } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { readinessOf, unreadyPodsOf } from "@/lib/diagnose/subjects/workloads";
import type { World } from "@/lib/diagnose/world";
import { firstOf } from "@/lib/kube/collections";
import { isUnmanaged } from "@/lib/kube/marks";
import { distributionOfNode, flagValues, nodeArgsOf } from "@/lib/kube/nodes";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt } from "@/lib/kube/time";

/** k3s runs flannel inside its own process, with no chart or pod to show for it, unless it is told not to. */
function hasBuiltInFlannel({ view }: World): boolean {
  const servers = view
    .list("Node")
    .filter((node) => distributionOfNode(node) === "k3s")
    .map(nodeArgsOf)
    .filter(([role]) => role === "server");
  return servers.length > 0 && servers.every((args) => flagValues(args, "flannel-backend").at(-1) !== "none");
}

/** No provider is stuck or at work. */
function explainUnblocked(
  world: World,
  wait: NetworkWait,
  need: Prerequisite,
  providers: readonly SubjectRef[],
): Omit<Detection, "evidence"> {
  const what = PREREQUISITE_NAMES[need];
  const isProvided = providers.length > 0 || workloadsWithRole(world, need).length > 0;
  if (!isProvided && need === "cni" && hasBuiltInFlannel(world)) {
    const text = "Flannel runs inside k3s and has no pods. Look for its errors on the node.";
    return {
      summary: "Waits for the pod network: the flannel built into k3s is not working",
      steps: [{ text, command: "journalctl -u k3s -u k3s-agent | grep -i flannel" }],
    };
  }
  if (isProvided || wait.hasPlugin) {
    const text = `The ${what} is installed but does not work on these nodes. Check it there.`;
    return { summary: `Waits for a ${what}, which is installed but not working`, steps: [{ text, tool: "nodes" }] };
  }
  const unmanaged = world.view.find("HelmChart", INDEX.role(need)).find(isUnmanaged);
  if (unmanaged) {
    const { name } = unmanaged.metadata;
    return {
      summary: `Waits for the ${what}, which ${name} would provide if it were not marked unmanaged`,
      blockedBy: subjectRef("HelmChart", unmanaged.metadata),
      steps: [{ text: `Nothing needs changing here. Remove the unmanaged annotation from ${name}.` }],
    };
  }
  const text = `No addon installs a ${what}. Add its chart, with bootstrap: true, or check the servers for a disabled one.`;
  return { summary: `Waits for a ${what}, and nothing provides one`, steps: [{ text, tool: "nodes" }] };
}

function detect(subject: Subject, wait: NetworkWait | undefined, since: number): Detection | undefined {
  const { world, ref } = subject;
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
  if ((!blocker || blocker.state === "working") && world.isWithin(PATIENCE, since)) return undefined;

  if (!blocker) return { ...explainUnblocked(world, wait, need, providers), evidence: wait.evidence };
  return {
    summary: `Waits for the ${PREREQUISITE_NAMES[need]}, which ${blocker.ref.name} has yet to provide`,
    evidence: wait.evidence,
    blockedBy: blocker.ref,
    steps: [{ text: `Nothing needs changing here. Mend ${blocker.ref.name}, and this follows by itself.` }],
  };
}

function detectInWorkloads(subject: Subject): Detection | undefined {
  if (!subject.waitingOn("workloads")) return undefined;
  const pods = subject
    .workloads()
    .flatMap((workload) => (readinessOf(workload).isReady ? [] : (unreadyPodsOf(subject.world, workload) ?? [])));
  return firstOf(pods, (pod) => detect(subject, networkWaitOf(subject.world, pod), createdAt(pod)));
}

export const waitingForNetwork: Rule = {
  code: "waiting-for-network",
  stage: "pod",
  severity: "error",
  title: "It waits for the pod network",
  meaning:
    "Nodes take no ordinary pods until a CNI, and on a cloud the cloud provider, has set them up. This subject is sound and waits its turn. It must not be given bootstrap.",
  remedy: "Mend the chart that provides the network. Nothing needs changing here.",
  addon: detectInWorkloads,
  chart: (chart) =>
    chart.pod && chart.waitingOn("node", "start")
      ? detect(chart, networkWaitOf(chart.world, chart.pod), createdAt(chart.pod))
      : detectInWorkloads(chart),
};
