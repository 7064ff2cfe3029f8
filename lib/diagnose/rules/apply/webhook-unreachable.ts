import { RERUN_AFTER_FIX } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { failedWebhookOf, WEBHOOK_FAILED } from "@/lib/diagnose/webhooks";
import { onHelmError } from "./helm-error";

export const webhookUnreachable: Rule = {
  code: "webhook-unreachable",
  stage: "apply",
  severity: "error",
  title: "A webhook cannot be called",
  meaning:
    "The API server must ask a webhook before it accepts or converts an object of this chart, and the webhook does not answer. Its pods are down or cannot be reached, or it was left behind by something that is gone.",
  remedy: "Bring the webhook's pods back. If the software of an admission webhook is gone, delete its configuration.",
  chart: onHelmError(WEBHOOK_FAILED, ({ input }, chart) => {
    const webhook = failedWebhookOf(chart, input, chart.job?.metadata.uid, chart.failure()?.at);
    return (
      webhook && {
        summary: `The ${webhook.title} cannot be called${webhook.reason ? `: ${webhook.reason}` : ""}`,
        ...webhook.advice,
        fixes: webhook.blocker || webhook.advice.fault ? [] : [RERUN_AFTER_FIX],
      }
    );
  }),
};
