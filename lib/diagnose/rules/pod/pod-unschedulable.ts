import { statusEvidence } from "@/lib/diagnose/evidence";
import type { Step } from "@/lib/diagnose/finding";
import { nodeByNode, schedulerMessageOf } from "@/lib/diagnose/placement";
import type { Rule } from "@/lib/diagnose/rule";
import { isPresent, unique } from "@/lib/kube/collections";
import { exclusionsOf } from "@/lib/kube/scheduling";
import { sh } from "@/lib/kube/text";

export const podUnschedulable: Rule = {
  code: "pod-unschedulable",
  stage: "pod",
  severity: "error",
  title: "No node takes the install pod",
  meaning:
    "The install pod tolerates few taints, and a HelmChart has no field to add any. Every node is tainted, cordoned or full, or lacks a label that the pod asks for.",
  remedy: "Add an untainted agent, uncordon a node, or give the controller job-tolerations.",
  chart(chart) {
    const { pod, world } = chart;
    if (!pod || !chart.overdueOn("node")) return;
    const message = schedulerMessageOf(pod);
    // Without the Nodes, a taint could just as well mean a missing network.
    if (!world.canSee("Node") && (!message || /taint/.test(message))) return;
    const nodes = world.view
      .list("Node")
      .map((node) => ({ name: node.metadata.name, reasons: exclusionsOf(pod.spec ?? {}, node) }));
    const reasons = unique(nodes.flatMap((node) => node.reasons.map(({ reason }) => reason)));
    const isExcluded = nodes.length > 0 && nodes.every((node) => node.reasons.length > 0);
    const taints = nodes.flatMap((node) =>
      node.reasons.flatMap(({ taint }) => (taint && !taint.key.startsWith("node.kubernetes.io/") ? [taint] : [])),
    );
    const cordoned = nodes.find((node) => node.reasons.some(({ reason }) => reason === "is cordoned"));
    const tolerations = JSON.stringify(
      unique(taints.map(({ key }) => key)).map((key) => ({ key, operator: "Exists" })),
    );
    const shortage = unique(message?.match(/Insufficient [\w./-]*\w|Too many pods/g) ?? [])
      .join(", ")
      .toLowerCase();
    const reason = isExcluded
      ? `${nodes.length === 1 ? "the only node" : "every node"} ${reasons.length > 2 ? "is ruled out by taints, labels or a cordon" : reasons.join(nodes.length === 1 ? " and " : " or ")}`
      : shortage || (message ? "see the scheduler's reason" : "the scheduler has not looked at it");
    const steps: (Step | false | undefined)[] = [
      cordoned && {
        text: "Uncordon a node, if its maintenance is over.",
        command: sh`kubectl uncordon ${cordoned.name}`,
      },
      taints.length > 0 && {
        text: `Add an agent without these taints. Or, from 1.33.13, add this to /etc/rancher/${chart.distribution()}/config.yaml on every server and restart them one at a time.`,
        command: `helm-controller-arg+:\n  - ${JSON.stringify(`job-tolerations=${tolerations}`)}`,
      },
      Boolean(shortage) && { text: "Free some room on a node, or add one." },
      { text: "See where an install pod could land.", tool: "nodes" },
    ];
    return {
      summary: `No node takes the install pod: ${reason}`,
      evidence: [
        ...(message ? [statusEvidence(pod, message)] : []),
        ...(world.canSee("Node") ? [nodeByNode(world, pod.spec ?? {})] : []),
      ],
      steps: steps.filter(isPresent),
    };
  },
};
