import { probeKeys } from "@/lib/diagnose/reasons/keys";
import { crashOf, outputOf, readLogStep } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { parseQuantity } from "@/lib/kube/quantity";
import {
  allowanceOf,
  answerOf,
  fieldOfProbe,
  killerOf,
  probeEvidence,
  probeFailureOf,
  probeOf,
  wrongPortOf,
} from "./probes";

export const killedByProbe: Reason = {
  name: "killed-by-probe",
  group: "crashes",
  title: "A probe kills the container",
  meaning:
    "The kubelet restarts a container whose liveness or startup probe fails too often. One that starts more slowly than the probe allows never gets to finish.",
  remedy: "Give it longer to start, or correct the probe.",
  pod(pod) {
    const crash = crashOf(pod);
    const type = crash && killerOf(pod, crash);
    if (!crash || !type) return undefined;
    const probe = probeOf(crash, type) ?? {};
    const failure = probeFailureOf(pod, crash, type);
    const field = fieldOfProbe(type);
    const isSlow = /deadline exceeded|Client\.Timeout|timed out/.test(failure?.text ?? "");
    const setting = isSlow ? "timeoutSeconds" : type === "Startup" ? "failureThreshold" : "initialDelaySeconds";
    const wanted = {
      timeoutSeconds: 5 * (probe.timeoutSeconds ?? 1),
      failureThreshold: 4 * (probe.failureThreshold ?? 3),
      initialDelaySeconds: Math.max(120, 3 * allowanceOf(probe)),
    }[setting];
    const cpu = crash.spec.resources?.limits?.cpu;
    const output = outputOf(pod, crash);
    return {
      summary: `${crash.title} is killed by its ${type.toLowerCase()} probe, which allows ${allowanceOf(probe)} s${failure && answerOf(failure) ? `: ${answerOf(failure)}` : ""}`,
      evidence: [failure, probeEvidence(pod, crash, type), crash.evidence, output?.quote()],
      steps: [
        wrongPortOf(crash, probe, output) ?? {
          text: isSlow
            ? "It answers too slowly. Give each try more time"
            : "If it is only slow to start, give it longer",
          field: `${field}.${setting}`,
          container: crash.spec.name,
          keys: probeKeys(type, setting),
          to: () => wanted,
        },
        (parseQuantity(String(cpu)) ?? 1) < 0.5 && {
          text: `Its CPU limit of ${cpu} slows its start. Raising that may be enough.`,
        },
        readLogStep(pod, crash),
      ],
    };
  },
};
