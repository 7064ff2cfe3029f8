import { statusEvidence } from "@/lib/diagnose/evidence";
import { containerdLogStep } from "@/lib/diagnose/pull-advice";
import { gistOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { RUNTIME_SIGNATURES } from "@/lib/diagnose/signatures/runtime";
import { recognise } from "@/lib/diagnose/signatures/signature";
import { firstOf } from "@/lib/kube/collections";
import { configErrorOf } from "./config";

export const containerNotStarted: Reason = {
  name: "container-not-started",
  group: "start-up",
  title: "A container cannot be started",
  meaning: "The image is there, but the runtime cannot create the container or run its command.",
  remedy: "Fix what the runtime reports: the command, the user, a mount, or something on the node.",
  pod: (pod) =>
    firstOf(pod.containers(), (container) => {
      const { waiting, terminated = waiting && container.status.lastState?.terminated } = container.status.state ?? {};
      const failed = [waiting, terminated].find((state) =>
        /^(CreateContainer|RunContainer|StartError|ContainerCannotRun|PostStartHookError)/.test(state?.reason ?? ""),
      );
      if (!failed || configErrorOf(pod)) return undefined;
      const evidence = statusEvidence(pod.object, `${failed.reason}: ${failed.message ?? ""}`);
      const known = recognise(RUNTIME_SIGNATURES, evidence, pod, container);
      const summary =
        known?.summary ??
        gistOf(
          (failed.message ?? failed.reason ?? "").replace(/^.*(container process|container init|create failed): /s, ""),
        );
      return {
        evidence: [evidence],
        steps: [containerdLogStep(pod.subject, pod.nodeName, pod.object.metadata.name)],
        ...known,
        summary: `${container.title} cannot start: ${summary}`,
      };
    }),
};
