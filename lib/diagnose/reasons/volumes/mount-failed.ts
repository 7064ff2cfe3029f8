import { followsStep } from "@/lib/diagnose/providers";
import { gistOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { recognise } from "@/lib/diagnose/signatures/signature";
import { STORAGE_SIGNATURES } from "@/lib/diagnose/signatures/storage";
import { csiDriverOf, driverOf, mountFailureOf } from "./claims";

export const mountFailed: Reason = {
  name: "mount-failed",
  group: "volumes",
  title: "The node cannot mount a volume",
  meaning:
    "The kubelet mounts volumes with the node's own programs and drivers, so what is missing is usually on the node, not in the image.",
  remedy: "Install or fix what the error names, on every node that may run the pod.",
  isPatient: true,
  pod(pod) {
    const evidence = mountFailureOf(pod);
    if (!evidence) return undefined;
    const volume = /for volume "([^"]+)"|unmounted volumes=\[([^\]]+)/.exec(evidence.text)?.slice(1).join("");
    const cannot = `${pod.nodeName} cannot mount ${volume ? `the volume ${volume}` : "a volume"}`;
    const known = recognise(STORAGE_SIGNATURES, evidence, pod);
    if (known) return { ...known, summary: `${cannot}: ${known.summary}` };
    const driver = csiDriverOf(pod);
    const blockedBy = driver ? driverOf(pod, driver).blocker : undefined;
    const error = evidence.text.replace(/^.*(Output: | desc = |" : )/s, "");
    const text = driver
      ? `The error comes from the driver ${driver} or the storage behind it. Its pod on ${pod.nodeName} logs the detail.`
      : `The kernel's log on ${pod.nodeName} has the detail.`;
    return {
      summary: `${cannot}: ${gistOf(error)}`,
      evidence: [evidence],
      blockedBy,
      steps: [blockedBy ? followsStep(blockedBy) : { text, command: driver ? undefined : "dmesg | tail" }],
    };
  },
};
