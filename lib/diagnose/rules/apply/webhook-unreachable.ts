import type { Step } from "@/lib/diagnose/finding";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { failedWebhookOf, mendProviderStep, WEBHOOK_FAILED } from "@/lib/diagnose/webhooks";
import { isPresent } from "@/lib/kube/collections";
import { pathOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { onHelmError } from "./helm-error";

export const webhookUnreachable: Rule = {
  code: "webhook-unreachable",
  stage: "apply",
  severity: "error",
  title: "A webhook cannot be called",
  meaning:
    "The API server must ask a webhook before it accepts or converts an object of this chart, and the webhook does not answer. Its pods are down, or it was left behind by something that is gone.",
  remedy: "Bring the webhook's pods back. If the software of an admission webhook is gone, delete its configuration.",
  chart: onHelmError(WEBHOOK_FAILED, ({ input }, chart) => {
    const webhook = failedWebhookOf(chart, input, chart.job?.metadata.uid);
    if (!webhook) return undefined;
    const { title, isConversion, service, configuration, blocker } = webhook;
    const isGone = /service "[^"]+" not found/.test(input);
    const steps: (Step | false | undefined)[] = [
      blocker && mendProviderStep(blocker),
      !blocker &&
        !isGone &&
        service && {
          text: "See whether any pod stands behind its Service.",
          command: sh`kubectl describe service ${service.name} -n ${service.namespace}`,
        },
      !blocker &&
        isGone &&
        isConversion && {
          text: "Install the software that owns the CRD again. Do not delete the CRD: every object of its kind would go with it.",
        },
      !blocker &&
        isGone &&
        !isConversion && {
          text: "If the software behind it is gone for good, delete its configuration.",
          command: configuration
            ? sh`kubectl delete ${configuration.kind.toLowerCase()} ${configuration.metadata.name}`
            : "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations",
        },
    ];
    return {
      summary: `The ${title} cannot be called${service ? `: its Service ${pathOf(service)} ${isGone ? "does not exist" : "does not answer"}` : ""}`,
      blockedBy: blocker,
      steps: steps.filter(isPresent),
      fixes: blocker ? [] : [RERUN_FIX],
    };
  }),
};
