import { eventEvidence, eventsAbout, statusEvidence } from "@/lib/diagnose/evidence";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import { explainInstallPod } from "@/lib/diagnose/reasons/explain";
import type { Rule } from "@/lib/diagnose/rule";
import { refOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";

export const runStalled: Rule = {
  code: "run-stalled",
  stage: "release",
  severity: "error",
  title: "The run makes no progress",
  meaning:
    "Nothing has failed, but a step that takes seconds has not happened: the Job has no pod, the pod does not start, or Helm has outlasted its timeout.",
  remedy: "Check the node and the pod's Events, then run the Job again.",
  chart(chart) {
    const cause = chart.waitingOn("start") && explainInstallPod(chart, "start-up", "volumes", "scheduling");
    if (cause) return { ...cause, summary: `The install pod does not start: ${cause.summary}` };
    const wait = chart.overdueOn("pod", "start", "helm", "release");
    const object = chart.pod ?? chart.job;
    // With evidence missing, another rule might have known the cause.
    if (!wait || !object || !chart.world.canSee("Event", chart.ref.namespace) || chart.world.unchecked.size > 0) return;
    const event = eventsAbout(chart.world, object).at(-1);
    const reason = chart.job?.spec?.suspend ? ": the Job is suspended" : "";
    const { kind, name, namespace } = refOf(object);
    return {
      summary: `Still waiting for ${wait.what}${reason}`,
      evidence: [
        statusEvidence(object, `Waiting since ${new Date(wait.since).toISOString()}.`),
        ...(event ? [eventEvidence(event)] : []),
      ],
      steps: [
        {
          text: `See all that Kubernetes says about the ${kind}.`,
          command: sh`kubectl describe ${kind.toLowerCase()} ${name} -n ${namespace}`,
        },
      ],
      fixes: [RERUN_FIX],
    };
  },
};
