import { eventEvidence } from "@/lib/diagnose/evidence";
import type { Step } from "@/lib/diagnose/finding";
import { simpleFix } from "@/lib/diagnose/offers";
import { blockerAmong, crdProvidersOf } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import { failedWebhookOf } from "@/lib/diagnose/webhooks";
import { firstLineOf } from "@/lib/kube/text";
import { describeFile, fileErrorOf, fileSteps } from "./file-error";

const UNKNOWN_KIND = /could not find the requested resource|failed to discover client|no matches for kind/;

function reasonOf(error: string): string {
  const kind = /Kind=(\w+)/.exec(error)?.[1];
  const namespace = /namespaces "([^"]+)" not found/.exec(error)?.[1];
  const field = /is invalid: \[?([\w.[\]-]+):/.exec(error)?.[1] ?? /Go struct field \w*\.([\w.]+)/.exec(error)?.[1];
  if (UNKNOWN_KIND.test(error))
    return `it holds ${kind ? `a ${kind}, which is ` : ""}a kind that this cluster does not have`;
  if (namespace) return `the namespace ${namespace} does not exist`;
  if (field) return `${field} of its ${kind ?? "object"} is not valid`;
  return firstLineOf(error.replace(/^failed to .*? for {1,2}\S+: /, ""));
}

export const manifestRejected: Rule = {
  code: "manifest-rejected",
  stage: "file",
  severity: "error",
  title: "The API server refused an object in the file",
  meaning:
    "The file parses, but the API server would not take one of its objects. The server applies the others, and tries this one again every 15 seconds.",
  remedy: "Mend the field that the message names, or first install the CRD or namespace that the object needs.",
  addon(addon) {
    const warning = addon.warning();
    if (!warning) return;
    const error = fileErrorOf(warning);
    const [, group, kind] = (UNKNOWN_KIND.test(error) && /([\w.-]+)\/\w+, Kind=(\w+)/.exec(error)) || [];
    const namespace = /namespaces "([^"]+)" not found/.exec(error)?.[1];
    const hint: Step[] = /must be of type string: "(number|integer|boolean)"/.test(error)
      ? [{ text: 'Put quotes around the value: YAML reads 1.2 as a number, and "1.2" as text.' }]
      : [];
    const webhook = failedWebhookOf(addon, error, warning.metadata.name);
    const providers = kind ? crdProvidersOf(addon.world, `${kind}.${group}`) : [];
    const blocker = webhook?.blocker ?? blockerAmong(addon.world, addon.ref, providers)?.ref;
    const reason = webhook ? `the ${webhook.title} cannot be called` : reasonOf(error);
    // The file is not at fault then, so there is nothing to mend in it.
    const elsewhere = blocker ? `Mend ${blocker.name}` : webhook && "Bring the webhook back";
    return {
      summary: `${describeFile(addon, warning)} was refused: ${reason}`,
      evidence: [eventEvidence(warning)],
      blockedBy: blocker,
      steps: elsewhere
        ? [{ text: `${elsewhere}, and the server applies the file by itself.` }]
        : [...hint, ...fileSteps(addon, warning)],
      fixes: namespace
        ? [
            simpleFix("create-namespace", `Create the namespace ${namespace}`, {
              type: "ensure",
              object: { kind: "Namespace", namespace: "", name: namespace },
              fields: {},
            }),
          ]
        : [],
    };
  },
};
