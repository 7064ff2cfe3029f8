import { isPresent } from "@/lib/kube/collections";
import { WEBHOOK_KINDS } from "@/lib/kube/kinds";
import { keyOf, type NamespacedName, pathOf, type SubjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { createdAt } from "@/lib/kube/time";
import type { WebhookConfiguration } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { type Explanation, explainCall } from "./backends";
import { crdProvidersOf, dependenceOn, subjectOwning } from "./providers";
import type { Subject } from "./subjects/subject";
import { PATIENCE } from "./subjects/wait";
import type { World } from "./world";

/** An admission webhook has a name; the one that converts a CRD's versions goes by its group and kind. */
export const WEBHOOK_FAILED =
  /failed calling webhook "([^"]+)"|conversion webhook for ([\w.-]+)\/\w+, Kind=(\w+) failed: Post "/;

export interface FailedWebhook {
  /** Completes "the …". */
  title: string;
  /** Why, to follow a colon. */
  reason?: string;
  /** The subject that provides it, if that is in trouble itself. */
  blocker?: SubjectRef;
  advice: Omit<Explanation, "reason">;
}

function configurationOf(world: World, name: string, version: string): WebhookConfiguration | undefined {
  const lists = WEBHOOK_KINDS.map((kind) => world.peek({ type: "objects", kind, version }));
  const configurations: WebhookConfiguration[] = lists.flatMap((list) => (list.status === "ready" ? list.value : []));
  return configurations.find(({ webhooks }) => webhooks?.some((webhook) => webhook.name === name));
}

function removalStep(configuration: WebhookConfiguration | undefined, isOwn: boolean): Step {
  return {
    text: isOwn
      ? "An earlier install of this chart left the webhook behind, and it now blocks the install that would bring its Service back. Delete its configuration; the chart makes it anew."
      : "If the software behind it is gone for good, delete its configuration.",
    command: configuration
      ? sh`kubectl delete ${configuration.kind.toLowerCase()} ${configuration.metadata.name}`
      : "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations",
  };
}

const REINSTALL_STEP: Step = {
  text: "Install the software that owns the CRD again. Do not delete the CRD: every object of its kind would go with it.",
};
const SPLIT_STEP: Step = {
  text: "The chart installs this webhook together with objects that must pass it, and Helm does not wait in between. Move those objects to a manifest file or a chart of their own.",
};

/** Follows an error about a webhook that could not be called to whatever provides it. `at` is when the call failed. */
export function failedWebhookOf(
  subject: Subject,
  message: string,
  version = "",
  at = subject.world.now,
): FailedWebhook | undefined {
  const { world, ref } = subject;
  const match = WEBHOOK_FAILED.exec(message);
  if (!match) return undefined;
  const [, name, group, kind] = match;
  const configuration = name ? configurationOf(world, name, version) : undefined;
  const [, serviceName, namespace] = /https:\/\/([\w-]+)\.([\w-]+)\.svc/.exec(message) ?? [];
  const service: NamespacedName | undefined = serviceName && namespace ? { name: serviceName, namespace } : undefined;
  const objects = [service && world.view.get("Service", service), configuration].filter(isPresent);
  const owners = objects.flatMap((object) => subjectOwning(world, object) ?? []);
  const providers = name || owners.length > 0 ? owners : crdProvidersOf(world, `${kind}.${group}`);
  const { blockedBy, awaits } = dependenceOn(subject, providers, at);
  const title = name ? `webhook ${name}` : `conversion webhook for ${kind}.${group}`;
  const isOwn = owners.some((owner) => keyOf(owner) === keyOf(ref));

  const explain = (): Explanation => {
    const plainly = (reason: string, step: Step): Explanation => ({ reason, evidence: [], steps: [step] });
    const isGone = /service "[^"]+" not found/.test(message);
    if (blockedBy) return plainly(isGone ? "does not exist" : "does not answer", fixProviderStep(blockedBy));
    if (isGone) return plainly("does not exist", name ? removalStep(configuration, isOwn) : REINSTALL_STEP);
    if (!service)
      return plainly("does not answer", { text: "Check that the servers can reach the webhook's address." });
    const call = explainCall(subject, { service, error: message, at });
    // Its pods are always new, since each try installs them again.
    const changedAt = subject.object.facts?.specChangedAt ?? createdAt(subject.object);
    return isOwn && call.awaits && ref.kind === "HelmChart" && !world.isWithin(PATIENCE, changedAt)
      ? plainly("is not up yet when Helm needs it", SPLIT_STEP)
      : call;
  };
  const { reason, ...advice } = explain();
  return {
    title,
    reason: service && `its Service ${pathOf(service)} ${reason}`,
    blocker: blockedBy,
    advice: { ...advice, blockedBy, awaits: awaits ?? advice.awaits },
  };
}

export function fixProviderStep({ name }: SubjectRef): Step {
  return { text: `${name} provides the webhook. Fix that, and this follows by itself.` };
}
