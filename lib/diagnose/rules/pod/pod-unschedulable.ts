import { explainInstallPod } from "@/lib/diagnose/reasons/explain";
import type { Rule } from "@/lib/diagnose/rule";

export const podUnschedulable: Rule = {
  code: "pod-unschedulable",
  stage: "pod",
  severity: "error",
  title: "No node takes the install pod",
  meaning:
    "The install pod tolerates few taints, and a HelmChart has no field to add any. Every node is tainted, cordoned or full, or lacks a label that the pod asks for.",
  remedy: "Add an untainted agent, uncordon a node, or give the controller job-tolerations.",
  chart(chart) {
    const detection = chart.pod && chart.overdueOn("node") ? explainInstallPod(chart, "scheduling") : undefined;
    return (
      detection && {
        ...detection,
        summary: `No node takes the install pod: ${detection.summary}`,
        steps: [...(detection.steps ?? []), { text: "See where an install pod could land.", tool: "nodes" }],
      }
    );
  },
};
