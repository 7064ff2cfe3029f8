import { headlineOf, outputOf, readLogStep, tellingLineOf } from "@/lib/diagnose/reasons/output";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { lastChangeOf } from "./last-change";
import { answerOf, probeEvidence, probeFailureOf, probeOf, wrongPortOf } from "./probes";

export const neverReady: Reason = {
  name: "never-ready",
  group: "crashes",
  title: "The pod runs, but does not become ready",
  meaning:
    "An init container waits for something, or the readiness probe keeps failing, and the rollout has passed its deadline.",
  remedy: "Go by what the probe and the container's last lines say.",
  isLastResort: true,
  pod(pod) {
    const container = pod.containers().find(({ status }) => status.state?.running);
    if (!container) return undefined;
    const output = outputOf(pod, container);
    const index = output && tellingLineOf(output);
    const line = output?.lines[index ?? 0];
    const type = (["Readiness", "Startup"] as const).find((one) => probeFailureOf(pod, container, one)) ?? "Readiness";
    const failure = probeFailureOf(pod, container, type);
    const change = lastChangeOf(pod);
    const said = failure && answerOf(failure) ? answerOf(failure) : line && headlineOf(line);
    const isTask = container.isInit || pod.owner.role === "hook";
    const what = isTask
      ? "does not finish"
      : failure
        ? `runs, but its ${type.toLowerCase()} probe keeps failing`
        : "runs, but is not ready";
    const text = isTask
      ? "It waits for something. Provide what its last lines name."
      : "The program says that it is not ready. Fix what the probe's answer and its last lines report.";
    return {
      summary: `${container.title} ${what}${said ? `: ${said}` : ""}`,
      evidence: [failure, output?.quote(index), probeEvidence(pod, container, type), change.evidence],
      steps: [
        wrongPortOf(container, probeOf(container, type) ?? {}, output) ?? readLogStep(pod, container) ?? { text },
      ],
      fixes: change.fixes,
    };
  },
};
