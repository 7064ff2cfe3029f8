import { containerdLogStep } from "@/lib/diagnose/pull-advice";
import { sandboxFailureOf } from "@/lib/diagnose/pulls";
import { gistOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { RUNTIME_SIGNATURES } from "@/lib/diagnose/signatures/runtime";
import { recognise } from "@/lib/diagnose/signatures/signature";

export const sandboxFailed: Reason = {
  name: "sandbox-failed",
  group: "start-up",
  title: "The node cannot set up the pod",
  meaning: "containerd fails before it starts any of the pod's containers, or never gets that far.",
  remedy: "Fix what containerd reports on the node.",
  isPatient: true,
  pod(pod) {
    const evidence = sandboxFailureOf(pod.world, pod.object);
    if (!evidence) return undefined;
    const known = recognise(RUNTIME_SIGNATURES, evidence, pod);
    const summary =
      known?.summary ?? gistOf(evidence.text.replace(/^.*(desc = |runc create failed: |container init: )/s, ""));
    return {
      evidence: [evidence],
      steps: [containerdLogStep(pod.subject, pod.nodeName, pod.object.metadata.name)],
      ...known,
      summary: `${pod.nodeName} cannot set up its pod: ${summary}`,
    };
  },
};
