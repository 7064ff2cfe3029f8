import { eventEvidence, eventsAbout, messageOfEvent } from "@/lib/diagnose/evidence";
import type { Step } from "@/lib/diagnose/finding";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import { podsRefused } from "@/lib/diagnose/reasons/scheduling/pods-refused";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { failedWebhookOf, mendProviderStep } from "@/lib/diagnose/webhooks";
import { serversHaveHelmControllerArg } from "@/lib/kube/nodes";

const MOVE = "move the HelmChart to kube-system, and keep this namespace as its targetNamespace";

function quotaAdvice({ world }: ChartSubject, message: string): string {
  const setting = serversHaveHelmControllerArg(world.view.list("Node"))
    ? " Or set helm-controller-arg: job-resources=… on the servers."
    : "";
  if (/must specify/.test(message))
    return `The quota wants resource requests, and the install pod has none. Add a LimitRange with defaults to the namespace, or ${MOVE}.${setting}`;
  const [, asked, used, limit] = /requested: (\S+), used: (\S+), limited: (\S+)/.exec(message) ?? [];
  const numbers = asked ? `The install pod asks for ${asked}. In use is ${used}, of ${limit}. ` : "";
  return `${numbers}The controller sets that, not the chart, so ${MOVE}, or raise the quota.${/cpu|memory/.test(asked ?? "") ? setting : ""}`;
}

function refusalOf(chart: ChartSubject, message: string): { by: string; step: Step } {
  const quota = /(?:exceeded|failed|insufficient) quota:? ([\w.-]+)/.exec(message)?.[1];
  const webhook = /webhook "([^"]+)"/.exec(message)?.[1];
  if (quota)
    return {
      by: quota === "to" ? "a ResourceQuota" : `the ResourceQuota ${quota}`,
      step: { text: quotaAdvice(chart, message) },
    };
  if (/PodSecurity/.test(message)) {
    return {
      by: "Pod Security",
      step: {
        text: "Move the HelmChart to kube-system, which is usually exempt, and keep this namespace as its targetNamespace.",
      },
    };
  }
  return {
    by: webhook ? `the webhook ${webhook}` : "the API server",
    step: { text: "Exempt the chart's install pod from the rule that the message names, or fix what it asks for." },
  };
}

export const podRejected: Rule = {
  code: "pod-rejected",
  stage: "pod",
  severity: "error",
  title: "The Job may not create its pod",
  meaning:
    "The Job exists, but the API server refuses its pod: a quota, Pod Security or an admission webhook stands in the way.",
  remedy: "Lift the rule that refused it, or move the HelmChart to a namespace without that rule.",
  chart(chart) {
    if (!chart.job || !chart.waitingOn("pod") || !chart.world.canSee("Event", chart.ref.namespace)) return;
    const event = eventsAbout(chart.world, chart.job).findLast(
      ({ reason }) => reason === "FailedCreate" || reason === "SuccessfulCreate",
    );
    if (event?.reason !== "FailedCreate") return;
    const message = messageOfEvent(event);
    // The controller makes the service account a moment after the Job.
    if (/serviceaccount "[^"]+" not found/.test(message) && !chart.overdueOn("pod")) return;
    const webhook = failedWebhookOf(chart, message, chart.job.metadata.uid);
    if (webhook) {
      const { title, blocker } = webhook;
      const text = "Bring the webhook's pods back. If its software is gone, delete its configuration.";
      return {
        summary: `The install pod is refused, because the ${title} cannot be called`,
        evidence: [eventEvidence(event)],
        blockedBy: blocker,
        steps: [blocker ? mendProviderStep(blocker) : { text }],
        fixes: blocker ? [] : [RERUN_FIX],
      };
    }
    const { by, step } = refusalOf(chart, message);
    return {
      summary: `The install pod is refused by ${by}`,
      reason: podsRefused.name,
      evidence: [eventEvidence(event)],
      steps: [step],
      fixes: [RERUN_FIX],
    };
  },
};
