import { statusEvidence } from "@/lib/diagnose/evidence";
import { deleteCommand, unitOf } from "@/lib/diagnose/reasons/on-node";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { sh } from "@/lib/kube/text";

export const notRestarted: Reason = {
  name: "not-restarted",
  group: "start-up",
  title: "A container was lost, and is not started again",
  meaning:
    "Its node or containerd went down under it, which kubectl shows as Unknown. The kubelet must set the pod up anew, and has not.",
  remedy: "Delete the pod. If the new one hangs too, fix what the node reports.",
  isLastResort: true,
  pod(pod) {
    const lost = pod.containers().find(({ status }) => status.state?.terminated?.reason === "Unknown");
    if (!lost) return undefined;
    const { object, nodeName } = pod;
    const { exitCode, finishedAt } = lost.status.state?.terminated ?? {};
    return {
      summary: `${lost.title} was lost when ${nodeName} or its containerd restarted, and has not been started again`,
      evidence: [statusEvidence(object, `Container ${lost.spec.name} ended at ${finishedAt}: Unknown, ${exitCode}.`)],
      steps: [
        { text: "Delete the pod, so that a new one is set up.", command: deleteCommand(object) },
        {
          text: `If that one hangs too, the kubelet on ${nodeName} says why. Most often the network plugin did not come back.`,
          command: sh`journalctl -u ${unitOf(pod)} -n 50 --no-pager`,
        },
      ],
    };
  },
};
