import type { Detection } from "@/lib/diagnose/finding";
import { type NetworkWait, networkWaitOf, PREREQUISITE_NAMES } from "@/lib/diagnose/placement";
import { blockerAmong, providersOf, workloadsWithRole } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { readinessOf, unreadyPodsOf } from "@/lib/diagnose/subjects/workloads";
import { firstOf } from "@/lib/kube/collections";
import { createdAt } from "@/lib/kube/time";

function detect(subject: Subject, wait: NetworkWait | undefined, since: number): Detection | undefined {
  const { world, ref } = subject;
  if (!wait) return undefined;
  const options = wait.needs.map((need) => ({ need, providers: providersOf(world, need) }));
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

  const what = PREREQUISITE_NAMES[need];
  const isUnprovided = providers.length === 0 && workloadsWithRole(world, need).length === 0;
  const text = blocker
    ? `Nothing needs changing here. Mend ${blocker.ref.name}, and this follows by itself.`
    : isUnprovided
      ? `No addon installs a ${what}. Add its chart, with bootstrap: true, or check the servers for a disabled one.`
      : `The ${what} is installed but does not work on these nodes. Check its pods there.`;
  return {
    summary: blocker
      ? `Waits for the ${what}, which ${blocker.ref.name} has yet to provide`
      : `Waits for a ${what}, ${isUnprovided ? "and nothing provides one" : "which is not working"}`,
    evidence: wait.evidence,
    blockedBy: blocker?.ref,
    steps: [{ text, tool: blocker ? undefined : "nodes" }],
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
