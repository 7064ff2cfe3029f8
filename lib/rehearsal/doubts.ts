import { getIn } from "@/lib/kube/json";
import { groupOf, WEBHOOK_KINDS } from "@/lib/kube/kinds";
import type { Json, KubeObject } from "@/lib/kube/types";
import type { Located } from "./cluster-reader";
import type { Fate } from "./trial";

/** Each dry run meets the cluster as it is now. Helm meets it as its own earlier steps have left it. */

/** Why an object could not be checked, as a sentence about "it" with no full stop. */
export type Doubt = string;

interface Context {
  fates: readonly Fate[];
  /** What a reinstall deletes first. */
  uninstalled: readonly Fate[];
  /** What the hooks before the run create. */
  hooked: readonly Located[];
}

function listAt(value: unknown, ...path: string[]): Json[] {
  const list = getIn(value, path);
  return Array.isArray(list) ? list : [];
}

/** The names by which an admission refusal refers to this object. */
function gatekeeperNamesOf(object: KubeObject | undefined): string[] {
  if (object?.kind.startsWith("ValidatingAdmissionPolicy")) return [`'${object.metadata.name}'`];
  return listAt(object, "webhooks").map((webhook) => `webhook "${getIn(webhook, ["name"])}"`);
}

/** Helm applies kinds that it does not know last, after the webhooks. */
function meetsNewWebhook({ target, change }: Fate, { fates }: Context): boolean {
  const group = groupOf(target.apiVersion);
  if (!change || change.action === "delete" || !/\./.test(group) || group.endsWith(".k8s.io")) return false;
  return fates
    .filter(
      (other) => other.change?.action === "create" && WEBHOOK_KINDS.some((kind) => kind === other.target.ref.kind),
    )
    .flatMap((other) => listAt(other.change?.after, "webhooks"))
    .filter((webhook) => getIn(webhook, ["failurePolicy"]) !== "Ignore")
    .flatMap((webhook) => listAt(webhook, "rules").flatMap((rule) => listAt(rule, "apiGroups")))
    .some((watched) => watched === group || watched === "*");
}

export function doubtAbout(fate: Fate, context: Context): Doubt | undefined {
  const { error, target } = fate;
  if (!error)
    return meetsNewWebhook(fate, context) ? "A webhook that this run creates will be asked about it" : undefined;
  if (!error.failsRelease || error.object !== target.ref) return undefined;
  const { fates, uninstalled, hooked } = context;
  const { message } = error;
  const others = fates.filter((other) => other !== fate);

  const coming = [...hooked, ...others.filter(({ change }) => change?.action === "create").map((one) => one.target)];
  const needed = coming.find(
    ({ ref }) => message.includes(`"${ref.name}" not found`) || message.includes(`with name ${ref.name} was found`),
  );
  if (needed && !message.includes("failed calling webhook"))
    return `It needs ${needed.ref.kind} ${needed.ref.name}, which this run creates first`;

  const crdName = `${target.resource?.plural}.${groupOf(target.apiVersion)}`;
  const hasNewSchema = others.some(({ change }) => change?.action === "change" && change.object.name === crdName);
  if (hasNewSchema && !message.includes("Apply failed with")) return "This run changes its CRD first";

  if (uninstalled.flatMap(({ change }) => gatekeeperNamesOf(change?.before)).some((name) => message.includes(name)))
    return "It is refused by a policy that the uninstall removes first";
  if (uninstalled.length > 0 && message.includes("exceeded quota"))
    return "The uninstall frees some of its quota first";

  const port = /Invalid value: (\S+): .*already allocated/.exec(message)?.[1];
  const earlier = [...uninstalled, ...fates.slice(0, fates.indexOf(fate))];
  const holds = (object?: KubeObject): boolean =>
    object?.kind === "Service" &&
    JSON.stringify(getIn(object, ["spec"])).includes(String(port).replace(/^\[\]string\{|\}$/g, ""));
  if (port && earlier.some(({ change }) => holds(change?.before) && !holds(change?.after)))
    return "Its port or address is held by a Service that gives it up first";
  return undefined;
}
