import { lookUp } from "@/lib/diagnose/look-up";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import { blockerAmong, crdProvidersOf, followsStep } from "@/lib/diagnose/providers";
import { chartOf, isOfRelease } from "@/lib/diagnose/reasons/change";
import { namingKeys } from "@/lib/diagnose/reasons/keys";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { unique } from "@/lib/kube/collections";
import { podReferencesOf } from "@/lib/kube/pod-references";
import { listOf, sh } from "@/lib/kube/text";
import { configErrorOf } from "./config";

export const configMissing: Reason = {
  name: "config-missing",
  group: "start-up",
  title: "A Secret or ConfigMap that the pod reads does not exist",
  meaning:
    "A pod can read only those of its own namespace, and does not start without them. Charts leave it to you to make the ones that values such as existingSecret name.",
  remedy: "Create it in the pod's namespace, or name one that exists. The pod then starts by itself.",
  pod(pod) {
    const error = configErrorOf(pod);
    if (!error || error.key) return undefined;
    const { kind, name, evidence } = error;
    const { world, namespace, owner } = pod;
    // One workload of a release often makes the Secret of another, as MetalLB's controller does.
    const maker = pod.subject.workloads().find((one) => one !== owner.object && !readinessOf(one).isReady);
    if (maker && pod.isYoung) return undefined;
    const summary = `the ${kind} ${name} does not exist in ${namespace}`;
    if (isOfRelease(owner, kind, name) && owner.role === "workload")
      return {
        summary: `${summary}, though the release holds it`,
        evidence: [evidence],
        steps: [
          {
            text: `It was deleted after the install. Another run makes it again${kind === "Secret" ? ", with new values for any that the chart generates" : ""}.`,
          },
        ],
        fixes: [RERUN_FIX],
      };
    const home = chartOf(pod.subject)?.ref.namespace;
    const misplaced = unique([home, "default"]).find(
      (other) => other && other !== namespace && lookUp(world, kind, { namespace: other, name }),
    );
    const keys = unique(
      podReferencesOf(pod.object).flatMap((one) => (one.kind === kind && one.name === name ? one.keys : [])),
    );
    const create = `kubectl create ${kind === "Secret" ? "secret generic" : "configmap"} ${sh`${name} -n ${namespace}`} ${(keys.length > 0 ? keys : ["KEY"]).map((key) => sh`--from-file=${`${key}=FILE`}`).join(" ")}`;
    const isCertificate = kind === "Secret" && /webhook|admission|serving-cert|server-cert/.test(name);
    const text = isCertificate
      ? `This is a webhook's certificate, which a hook Job of the chart or a cert-manager Certificate writes. Fix that, or create ${name} yourself.`
      : misplaced
        ? `There is one of that name in ${misplaced}, where this pod cannot read it. Create it in ${namespace} too.`
        : `Create it${keys.length > 0 ? `, with the ${keys.length > 1 ? "keys" : "key"} ${listOf(keys, 8)}` : ""}. The pod then starts by itself.`;
    const blockedBy = isCertificate
      ? blockerAmong(world, pod.subject.ref, crdProvidersOf(world, "Certificate.cert-manager.io"))?.ref
      : undefined;
    return {
      summary: misplaced ? `${summary}, but in ${misplaced}` : summary,
      evidence: [evidence],
      blockedBy,
      steps: blockedBy
        ? [followsStep(blockedBy)]
        : [
            { text, command: isCertificate ? undefined : create },
            { text: `Or name another ${kind}`, field: name, keys: namingKeys(name), needsKey: true },
          ],
    };
  },
};
