import { statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { isBeingCreated } from "@/lib/diagnose/pulls";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { mountFailureOf } from "@/lib/diagnose/reasons/volumes/claims";
import { firstOf } from "@/lib/kube/collections";
import { type PodReference, podReferencesOf } from "@/lib/kube/pod-references";
import { MINUTE } from "@/lib/kube/time";
import type { DataObject } from "@/lib/kube/types";

export interface ConfigError {
  kind: PodReference["kind"];
  name: string;
  /** Set if the object is there, and lacks this key. */
  key?: string;
  evidence: Evidence;
}

function parse(pod: TroubledPod, evidence: Evidence): ConfigError | undefined {
  const kindOf = (word = ""): ConfigError["kind"] => (/^secret$/i.test(word) ? "Secret" : "ConfigMap");
  const [, word, name] = /\b(secret|configmap)s? "([^"]+)" not found/.exec(evidence.text) ?? [];
  if (name) return { kind: kindOf(word), name, evidence };
  const [, key, kind, owner] =
    /couldn't find key (\S+) in (Secret|ConfigMap) [^/]+\/([\w.-]+)/.exec(evidence.text) ?? [];
  if (owner) return { kind: kindOf(kind), name: owner, key, evidence };
  const [, type, item = ""] = /references non-existent (secret|config) key: (\S+)/.exec(evidence.text) ?? [];
  const reference = podReferencesOf(pod.object).find(
    (one) => one.kind === kindOf(type) && one.use === "volume" && one.keys.includes(item),
  );
  return reference && { kind: reference.kind, name: reference.name, key: item, evidence };
}

/** Once the Events have expired, the objects still tell. A snapshot may hold only some, so only its word counts. */
function fromObjects(pod: TroubledPod): ConfigError | undefined {
  if (!isBeingCreated(pod.object) || pod.isYoung || pod.events().length > 0) return undefined;
  // Admission adds the volume with the cluster's CA to every pod.
  const mounted = podReferencesOf(pod.object).filter(
    ({ use, isOptional, name }) => use === "volume" && !isOptional && name !== "kube-root-ca.crt",
  );
  return firstOf(mounted, ({ kind, name, namespace, keys }) => {
    const object = pod.world.fetch({
      type: "object",
      kind,
      name: { namespace, name },
      isProofNeeded: true,
      version: String(pod.world.period(MINUTE)),
    });
    const key = object ? keys.find((one) => !(one in ((object as DataObject).data ?? {}))) : undefined;
    const evidence = statusEvidence(pod.object, `It is still being created, and mounts the ${kind} ${name}.`);
    return object === null || key ? { kind, name, key, evidence } : undefined;
  });
}

/** The Secret, ConfigMap or key that the kubelet cannot find. */
export function configErrorOf(pod: TroubledPod): ConfigError | undefined {
  const waiting = pod.containers().find(({ status }) => status.state?.waiting?.reason === "CreateContainerConfigError");
  const evidence = waiting
    ? statusEvidence(pod.object, waiting.status.state?.waiting?.message ?? "")
    : pod.isYoung
      ? undefined
      : mountFailureOf(pod);
  return evidence ? parse(pod, evidence) : fromObjects(pod);
}
