import type { Detection } from "@/lib/diagnose/finding";
import { detectionOf, workloadOwnerOf } from "@/lib/diagnose/reasons/explain";
import { explainSpare, tooFewNodes } from "@/lib/diagnose/reasons/scheduling/too-few-nodes";
import { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import type { Rule } from "@/lib/diagnose/rule";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { spareReplicasOf } from "@/lib/diagnose/subjects/workloads";
import { firstOf } from "@/lib/kube/collections";

function detect(subject: Subject): Detection | undefined {
  return firstOf(subject.workloads(), (workload) => {
    const [spare] = spareReplicasOf(subject.world, workload);
    if (!spare) return undefined;
    const owner = workloadOwnerOf(subject, workload);
    const { summary, evidence, steps, fixes } = detectionOf(
      owner,
      tooFewNodes,
      explainSpare(new TroubledPod(owner, spare)),
    );
    return { summary: `${workload.kind} ${workload.metadata.name} works, but ${summary}`, evidence, steps, fixes };
  });
}

export const replicasExceedNodes: Rule = {
  code: "replicas-exceed-nodes",
  stage: "release",
  severity: "warning",
  title: "A spare replica has no node",
  meaning:
    "The workload is up. It asks for more replicas than there are nodes for them, and they may not share one, so the rest stay Pending. RKE2's Cilium operator does this on a single node.",
  remedy: "Nothing is broken. Lower the replicas, or leave them until more nodes join.",
  addon: detect,
  chart: (chart) => (chart.isToInstall ? detect(chart) : undefined),
};
