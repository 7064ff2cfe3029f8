import type { Step } from "@/lib/diagnose/finding";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { failedWebhookOf } from "@/lib/diagnose/webhooks";
import { isPresent } from "@/lib/kube/collections";
import { pathOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { onHelmError } from "./helm-error";

export const webhookUnreachable: Rule = {
  code: "webhook-unreachable",
  stage: "apply",
  severity: "error",
  title: "An admission webhook cannot be called",
  meaning:
    "The API server must ask a webhook before it accepts an object of this chart, and the webhook does not answer. Its pods are down, or it was left behind by something that is gone.",
  remedy: "Bring the webhook's pods back. If its software is gone, delete its configuration.",
  chart: onHelmError(/failed calling webhook "([^"]+)"/, ({ 1: webhook = "", input }, chart) => {
    const { service, configuration, blocker } = failedWebhookOf(chart, input, chart.job?.metadata.uid) ?? {};
    const isGone = /service "[^"]+" not found/.test(input);
    const steps: (Step | false | undefined)[] = [
      blocker && { text: `${blocker.name} provides the webhook. Mend that, and this follows by itself.` },
      !blocker &&
        !isGone &&
        service && {
          text: "See whether any pod stands behind its Service.",
          command: sh`kubectl describe service ${service.name} -n ${service.namespace}`,
        },
      !blocker &&
        isGone && {
          text: "If the software behind it is gone for good, delete its configuration.",
          command: configuration
            ? sh`kubectl delete ${configuration.kind.toLowerCase()} ${configuration.metadata.name}`
            : "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations",
        },
    ];
    return {
      summary: `The webhook ${webhook} cannot be called${service ? `: its Service ${pathOf(service)} ${isGone ? "does not exist" : "does not answer"}` : ""}`,
      blockedBy: blocker,
      steps: steps.filter(isPresent),
      fixes: blocker ? [] : [RERUN_FIX],
    };
  }),
};
