import { eventEvidence, eventsAbout, messageOfEvent } from "@/lib/diagnose/evidence";
import { RERUN_AFTER_FIX } from "@/lib/diagnose/offers";
import { podsRefused } from "@/lib/diagnose/reasons/scheduling/pods-refused";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { failedWebhookOf, fixProviderStep } from "@/lib/diagnose/webhooks";
import { serversHaveHelmControllerArg } from "@/lib/kube/nodes";
import type { Step } from "@/lib/site/step";

function moveStep({ release }: ChartSubject, intro: string): Step {
  return {
    text: `${intro} the HelmChart to kube-system, with ${release.namespace} as its targetNamespace. Deleting a HelmChart by kubectl or from its file uninstalls its release, so first remove this one with "Delete it" on its page, which keeps the release, and then create the new one.`,
  };
}

/** `requested: pods=1, used: pods=4, limited: pods=4`, with each resource's numbers side by side. */
function shortagesOf(message: string): string[] {
  const lists = /requested: (\S+), used: (\S+), limited: (\S+)/.exec(message)?.slice(1) ?? [];
  const [asked = [], used, limits] = lists.map((list) => list.split(",").map((pair) => pair.split("=")));
  return asked.map(([resource, amount], i) => {
    const [inUse, limit] = [used?.[i]?.[1], limits?.[i]?.[1]];
    if (limit === "0") return `The quota allows no ${resource} at all.`;
    return `The quota allows ${limit} of ${resource}${inUse === "0" ? "" : `, with ${inUse} in use`}, and the install pod needs ${amount}.`;
  });
}

function quotaSteps(chart: ChartSubject, message: string): Step[] {
  const setting = serversHaveHelmControllerArg(chart.world.view.list("Node"))
    ? ", or set helm-controller-arg: job-resources=… on the servers"
    : "";
  const move = moveStep(chart, "Or move");
  if (/must specify/.test(message)) {
    const text = `The quota wants resource requests, and the install pod has none. Add a LimitRange with defaults to the namespace${setting}.`;
    return [{ text }, move];
  }
  const remedy = /requested: \S*(cpu|memory)/.test(message)
    ? `The controller sets what that pod needs, and no value of the chart changes it. Raise the quota${setting}.`
    : "Raise the quota.";
  // The chart's own pods would meet the same count.
  const isMoveFutile = /requested: \S*pods=/.test(message) && chart.release.namespace === chart.ref.namespace;
  return [{ text: [...shortagesOf(message), remedy].join(" ") }, ...(isMoveFutile ? [] : [move])];
}

function refusalOf(chart: ChartSubject, message: string): { by: string; steps: Step[] } {
  const quota = /(?:exceeded|failed|insufficient) quota:? ([\w.-]+)/.exec(message)?.[1];
  const webhook = /webhook "([^"]+)"/.exec(message)?.[1];
  if (quota)
    return {
      by: quota === "to" ? "a ResourceQuota" : `the ResourceQuota ${quota}`,
      steps: quotaSteps(chart, message),
    };
  if (/PodSecurity/.test(message)) {
    return {
      by: "Pod Security",
      steps: [moveStep(chart, "Pod Security usually exempts kube-system, so move")],
    };
  }
  return {
    by: webhook ? `the webhook ${webhook}` : "the API server",
    steps: [{ text: "Exempt the chart's install pod from the rule that the message names, or fix what it asks for." }],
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
        steps: [blocker ? fixProviderStep(blocker) : { text }],
        fixes: blocker ? [] : [RERUN_AFTER_FIX],
      };
    }
    const { by, steps } = refusalOf(chart, message);
    return {
      summary: `The install pod is refused by ${by}`,
      reason: podsRefused.name,
      evidence: [eventEvidence(event)],
      steps,
      fixes: [RERUN_AFTER_FIX],
    };
  },
};
