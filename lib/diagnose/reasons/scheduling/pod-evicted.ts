import { statusEvidence } from "@/lib/diagnose/evidence";
import { named } from "@/lib/diagnose/reasons/keys";
import { pressureOf } from "@/lib/diagnose/reasons/on-node";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { firstLineOf } from "@/lib/kube/text";
import { createdAt, MINUTE } from "@/lib/kube/time";
import type { Step } from "@/lib/site/step";

export const podEvicted: Reason = {
  name: "pod-evicted",
  group: "scheduling",
  title: "The kubelet evicts or refuses the pods",
  meaning: "The node ends each pod, or does not admit it, and the next one fares the same.",
  remedy: "Make room on the node, or change what the kubelet objects to.",
  owner(owner) {
    const { world } = owner.subject;
    const [last, before] = owner.pods.filter(
      ({ status }) =>
        status?.phase === "Failed" && status.reason && !/Shutdown|Terminated|NodeLost/.test(status.reason),
    );
    // A DaemonSet or StatefulSet removes a failed pod before it makes the next.
    const isStanding = last && (last === owner.pods[0] || (before && world.isWithin(10 * MINUTE, createdAt(before))));
    if (!last || !isStanding || (!before && world.isWithin(PATIENCE, createdAt(owner.object)))) return undefined;
    const pod = new TroubledPod(owner, last);
    const { reason, message = "" } = last.status ?? {};
    const evidence = statusEvidence(last, `${reason}: ${message}`);
    const node = pod.node();
    const [, lack] = /(?:low on resource: |had condition: \[)([\w-]+)/.exec(message) ?? [];
    if (lack && node) {
      const pressure = pressureOf(owner.subject, node, lack);
      return {
        ...pressure,
        summary: `its pods are evicted, because ${pressure.summary}`,
        evidence: [evidence, ...pressure.evidence],
      };
    }
    const step: Step | Change =
      reason === "SysctlForbidden"
        ? {
            text: `Allow the sysctl on ${pod.nodeName} with the kubelet-arg allowed-unsafe-sysctls, or take it out of the pod's securityContext.`,
            tool: "nodes",
          }
        : /EmptyDir/i.test(message)
          ? { text: "Raise the volume's size limit", field: "emptyDir.sizeLimit", keys: [{ key: named("sizeLimit") }] }
          : /ephemeral/.test(message)
            ? {
                text: "Raise the limit on its own disk use",
                field: "resources.limits.ephemeral-storage",
                keys: [
                  { key: named("limits.ephemeral-storage") },
                  { key: named("resources"), below: ["limits", "ephemeral-storage"] },
                ],
              }
            : { text: `Fix what the kubelet on ${pod.nodeName} objects to. The next pod is then admitted.` };
    return {
      summary: `${pod.nodeName} ${reason === "Evicted" ? "evicts" : "refuses"} its pods: ${firstLineOf(message)}`,
      evidence: [evidence],
      steps: [step],
    };
  },
};
