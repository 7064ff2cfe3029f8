import { networkWaitOf } from "@/lib/diagnose/placement";
import { sandboxFailureOf } from "@/lib/diagnose/pulls";
import { gistOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { NETWORK_SIGNATURES, restartAgentStep } from "@/lib/diagnose/signatures/network";
import { recognise } from "@/lib/diagnose/signatures/signature";

export const networkSetupFailed: Reason = {
  name: "network-setup-failed",
  group: "start-up",
  title: "The network plugin fails on the pod's node",
  meaning:
    "The node is Ready and has a network plugin, but the plugin fails when it is called for this pod. Pods that already run are not affected.",
  remedy: "Fix what the plugin reports, on that node.",
  isPatient: true,
  pod(pod) {
    const evidence = sandboxFailureOf(pod.world, pod.object);
    const wait = networkWaitOf(pod.world, pod.object);
    const known = evidence && wait && recognise(NETWORK_SIGNATURES, evidence, pod);
    if (!evidence || !(known || wait?.hasPlugin)) return undefined;
    const fails = `the network plugin fails on ${pod.nodeName}`;
    const error = gistOf(evidence.text.replace(/^.*failed \(add\): /s, ""));
    const { summary, steps } = known ?? { summary: error, steps: [restartAgentStep(pod)] };
    return {
      summary: `${fails}: ${summary}`,
      fault: `The network plugin fails on ${pod.nodeName}`,
      evidence: [evidence, ...(known?.evidence.slice(1) ?? [])],
      steps,
    };
  },
};
