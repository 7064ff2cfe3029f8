import { isPresent } from "@/lib/kube/collections";
import { WEBHOOK_KINDS } from "@/lib/kube/kinds";
import type { NamespacedName, SubjectRef } from "@/lib/kube/refs";
import type { WebhookConfiguration } from "@/lib/kube/types";
import { blockerAmong, subjectOwning } from "./providers";
import type { Subject } from "./subjects/subject";

export interface FailedWebhook {
  name: string;
  service?: NamespacedName;
  configuration?: WebhookConfiguration;
  /** The subject that provides it, if that is in trouble itself. */
  blocker?: SubjectRef;
}

/** Follows an error about a webhook that could not be called to whatever provides it. */
export function failedWebhookOf({ world, ref }: Subject, message: string, version = ""): FailedWebhook | undefined {
  const name = /failed calling webhook "([^"]+)"/.exec(message)?.[1];
  if (!name) return undefined;
  const lists = WEBHOOK_KINDS.map((kind) => world.peek({ type: "objects", kind, version }));
  const configurations: WebhookConfiguration[] = lists.flatMap((list) => (list.status === "ready" ? list.value : []));
  const configuration = configurations.find(({ webhooks }) => webhooks?.some((webhook) => webhook.name === name));
  const [, serviceName, namespace] = /https:\/\/([\w-]+)\.([\w-]+)\.svc/.exec(message) ?? [];
  const service = serviceName && namespace ? { name: serviceName, namespace } : undefined;
  const live = service && world.peek({ type: "object", kind: "Service", name: service, version });
  const objects = [live?.status === "ready" && live.value, configuration].filter(isPresent);
  const owners = objects.map((object) => subjectOwning(world, object));
  return { name, service, configuration, blocker: blockerAmong(world, ref, owners)?.ref };
}
