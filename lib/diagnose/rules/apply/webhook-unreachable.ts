import type { Step } from "@/lib/diagnose/finding";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import { blockerAmong, subjectOwning } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isPresent } from "@/lib/kube/collections";
import { WEBHOOK_KINDS } from "@/lib/kube/kinds";
import { pathOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { WebhookConfiguration } from "@/lib/kube/types";
import { onHelmError } from "./helm-error";

function configurationOf({ world, job }: ChartSubject, webhook: string): WebhookConfiguration | undefined {
  const lists = WEBHOOK_KINDS.map((kind) => world.peek({ type: "objects", kind, version: job?.metadata.uid ?? "" }));
  const configurations: WebhookConfiguration[] = lists.flatMap((list) => (list.status === "ready" ? list.value : []));
  return configurations.find(({ webhooks }) => webhooks?.some(({ name }) => name === webhook));
}

export const webhookUnreachable: Rule = {
  code: "webhook-unreachable",
  stage: "apply",
  severity: "error",
  title: "An admission webhook cannot be called",
  meaning:
    "The API server must ask a webhook before it accepts an object of this chart, and the webhook does not answer. Its pods are down, or it was left behind by something that is gone.",
  remedy: "Bring the webhook's pods back. If its software is gone, delete its configuration.",
  chart: onHelmError(/failed calling webhook "([^"]+)"/, ({ 1: webhook = "", input }, chart) => {
    const { world } = chart;
    const configuration = configurationOf(chart, webhook);
    const [, name, namespace] = /https:\/\/([\w-]+)\.([\w-]+)\.svc/.exec(input) ?? [];
    const service = name && namespace ? { name, namespace } : undefined;
    const live =
      service && world.peek({ type: "object", kind: "Service", name: service, version: chart.job?.metadata.uid ?? "" });
    const objects = [live?.status === "ready" && live.value, configuration].filter(isPresent);
    const blocker = blockerAmong(
      world,
      chart.ref,
      objects.map((object) => subjectOwning(world, object)),
    )?.ref;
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
