import { isPresent } from "@/lib/kube/collections";
import { WEBHOOK_KINDS } from "@/lib/kube/kinds";
import type { NamespacedName, SubjectRef } from "@/lib/kube/refs";
import type { WebhookConfiguration } from "@/lib/kube/types";
import type { Step } from "./finding";
import { blockerAmong, crdProvidersOf, subjectOwning } from "./providers";
import type { Subject } from "./subjects/subject";
import type { World } from "./world";

/** An admission webhook has a name; the one that converts a CRD's versions goes by its group and kind. */
export const WEBHOOK_FAILED =
  /failed calling webhook "([^"]+)"|conversion webhook for ([\w.-]+)\/\w+, Kind=(\w+) failed: Post "/;

export interface FailedWebhook {
  /** Completes "the …". */
  title: string;
  /** It belongs to a CRD, and has no configuration that could be deleted. */
  isConversion: boolean;
  service?: NamespacedName;
  configuration?: WebhookConfiguration;
  /** The subject that provides it, if that is in trouble itself. */
  blocker?: SubjectRef;
}

function configurationOf(world: World, name: string, version: string): WebhookConfiguration | undefined {
  const lists = WEBHOOK_KINDS.map((kind) => world.peek({ type: "objects", kind, version }));
  const configurations: WebhookConfiguration[] = lists.flatMap((list) => (list.status === "ready" ? list.value : []));
  return configurations.find(({ webhooks }) => webhooks?.some((webhook) => webhook.name === name));
}

/** Follows an error about a webhook that could not be called to whatever provides it. */
export function failedWebhookOf({ world, ref }: Subject, message: string, version = ""): FailedWebhook | undefined {
  const match = WEBHOOK_FAILED.exec(message);
  if (!match) return undefined;
  const [, name, group, kind] = match;
  const configuration = name ? configurationOf(world, name, version) : undefined;
  const [, serviceName, namespace] = /https:\/\/([\w-]+)\.([\w-]+)\.svc/.exec(message) ?? [];
  const service = serviceName && namespace ? { name: serviceName, namespace } : undefined;
  const live = service && world.peek({ type: "object", kind: "Service", name: service, version });
  const objects = [live?.status === "ready" && live.value, configuration].filter(isPresent);
  const owners = objects.flatMap((object) => subjectOwning(world, object) ?? []);
  const providers = name || owners.length > 0 ? owners : crdProvidersOf(world, `${kind}.${group}`);
  return {
    title: name ? `webhook ${name}` : `conversion webhook for ${kind}.${group}`,
    isConversion: !name,
    service,
    configuration,
    blocker: blockerAmong(world, ref, providers)?.ref,
  };
}

export function mendProviderStep({ name }: SubjectRef): Step {
  return { text: `${name} provides the webhook. Mend that, and this follows by itself.` };
}
