import { logEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import { jobImageFixes } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { helmContainerOf, lastExitOf } from "@/lib/diagnose/subjects/run";
import { firstOf, isPresent } from "@/lib/kube/collections";

const FAULTS: [RegExp, string][] = [
  [/exec format error/, "it is built for another CPU"],
  [/non-numeric user/, "its user is a name, so the node cannot check that it is not root"],
  [/runAsNonRoot/, "it runs as root, which the install pod forbids"],
  [
    /executable file not found|no command specified|^exec .*: (no such file|permission denied)|unable to start container process: exec/m,
    "it lacks klipper-helm's entry script",
  ],
  [
    /^\S*entry: line \d+: .*(command not found|Read-only file system|Permission denied)/m,
    "its entry script does not work in the install pod",
  ],
  [/^Error: unknown flag: --/, "its Helm is too old for the flags that the controller passes"],
];

export const jobImageUnrunnable: Rule = {
  code: "job-image-unrunnable",
  stage: "pod",
  severity: "error",
  title: "The job image does not run",
  meaning: "The image was pulled, but it is not a klipper-helm that works on this node.",
  remedy: "Use the klipper-helm image that belongs to this release, for the node's CPU.",
  chart(chart) {
    const { pod } = chart;
    if (!pod || chart.isInstalled) return;
    const exit = lastExitOf(pod);
    const log = chart.log();
    const excerpt = log?.error ?? log?.tail;
    const logged = log && excerpt && logEvidence(log.location, excerpt);
    const startMessage = /StartError|ContainerCannotRun/.test(exit?.reason ?? "") ? exit?.message : undefined;
    const statuses = [helmContainerOf(pod)?.state?.waiting?.message, startMessage]
      .filter(isPresent)
      .map((text) => statusEvidence(pod, text));
    // Past its first line, an error of Helm's can be a chart author's own words.
    const isHelms = log?.error && !log.error.text.startsWith("Error: unknown flag");
    const found = firstOf([...statuses, ...(logged && !isHelms ? [logged] : [])], (evidence) => {
      const reason = FAULTS.find(([pattern]) => pattern.test(evidence.text))?.[1];
      return reason ? { reason, evidence } : undefined;
    });
    const isStranger =
      chart.spec.jobImage &&
      log &&
      !log.hasTrace &&
      !log.error &&
      exit?.reason !== "OOMKilled" &&
      (log.tail || chart.isJobComplete);
    const fault =
      found ??
      (isStranger
        ? {
            reason: "it is not klipper-helm",
            evidence: logged ?? statusEvidence(pod, "It ended without printing anything."),
          }
        : undefined);
    return (
      fault && {
        summary: `The job image does not run: ${fault.reason}`,
        evidence: [fault.evidence],
        fixes: jobImageFixes(chart).reverse(),
      }
    );
  },
};
