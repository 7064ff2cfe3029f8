import { eventEvidence, eventsAbout, statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { lookUp } from "@/lib/diagnose/look-up";
import { claimsOf } from "@/lib/diagnose/placement";
import { blockerAmong, subjectOwning } from "@/lib/diagnose/providers";
import { isBeingCreated } from "@/lib/diagnose/pulls";
import { deleteCommand } from "@/lib/diagnose/reasons/on-node";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { firstOf, isPresent } from "@/lib/kube/collections";
import { WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { annotationOf } from "@/lib/kube/marks";
import { subjectRef, type SubjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { Claim, KubeEvent, KubeObject, StorageClass, Workload } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";

const WAITS_FOR_CLAIM =
  /unbound.*PersistentVolumeClaims|VolumeBinding|available persistent volumes to bind|enough free storage/;

export interface UnboundClaim {
  claim: Claim;
  name: string;
  /** The newest that says why; failing that, the newest. */
  event?: KubeEvent;
  /** The claim's own record of who was asked for a volume. Its class existed then. */
  provisioner?: string;
  evidence: Evidence[];
}

/** A claim that holds the pod up. One that waits for its first consumer does not: it waits for the pod. */
export function unboundClaimsOf(pod: TroubledPod): UnboundClaim[] {
  const message = pod.fit()?.message;
  if (message === undefined) return [];
  return claimsOf(pod.world, pod.object).flatMap((claim) => {
    const events = eventsAbout(pod.world, claim);
    const event = events.findLast(({ type }) => type === "Warning") ?? events.at(-1);
    const hasNode = annotationOf(claim, "volume.kubernetes.io/selected-node") !== undefined;
    if (claim.status?.phase === "Bound" || !(WAITS_FOR_CLAIM.test(message) || hasNode || event?.type === "Warning"))
      return [];
    const provisioner =
      firstOf(["", "beta."], (stage) => annotationOf(claim, `volume.${stage}kubernetes.io/storage-provisioner`)) ??
      firstOf(events, (one) => /external provisioner ["']([^"']+)/.exec(one.message ?? "")?.[1]);
    const { storageClassName, accessModes = [], resources } = claim.spec ?? {};
    const asks = `${claim.status?.phase ?? "Pending"}. It asks for ${resources?.requests?.storage ?? "storage"}, ${accessModes.join(" and ")}, ${storageClassName ? `of the class ${storageClassName}` : "and names no class"}.`;
    const evidence = [
      event && eventEvidence(event),
      statusEvidence(claim, asks),
      message && statusEvidence(pod.object, message),
    ];
    return [{ claim, name: claim.metadata.name, event, provisioner, evidence: evidence.filter(isPresent) }];
  });
}

export function isDefaultClass(storageClass: StorageClass): boolean {
  return ["", "beta."].some(
    (stage) => annotationOf(storageClass, `storageclass.${stage}kubernetes.io/is-default-class`) === "true",
  );
}

/** Helm's upgrade fails on a changed claim, and under the default policy a failed upgrade is uninstalled. */
export function renewClaimStep({ owner, namespace }: TroubledPod, { name }: UnboundClaim): Step {
  const { kind, metadata } = owner.object;
  const isTemplated = owner.object.spec?.volumeClaimTemplates?.some((one) =>
    name.startsWith(`${one.metadata?.name}-${metadata.name}-`),
  );
  const claim = sh`kubectl delete pvc ${name} -n ${namespace} --wait=false`;
  return {
    text: `Just before that, delete the claim${isTemplated ? ` and the ${kind}` : ""}, since a claim's class and mode cannot be changed. It has no volume, so no data is lost.`,
    command: isTemplated ? `${deleteCommand(owner.object)} --cascade=orphan && ${claim}` : claim,
  };
}

/** The error of a volume that only one node or pod can have, while another has it. */
export function exclusiveUseOf(pod: TroubledPod): Evidence | undefined {
  const message = pod.fit()?.message ?? "";
  if (/ReadWriteOncePod/.test(message)) return statusEvidence(pod.object, message);
  const event = mountFailureOf(pod);
  return event && /Multi-Attach error/.test(event.text) ? event : undefined;
}

/** Why a volume is not mounted yet. The kubelet's own time-out says less than the error before it. */
export function mountFailureOf(pod: TroubledPod): Evidence | undefined {
  if (!isBeingCreated(pod.object)) return undefined;
  const events = pod.events();
  // Volumes come first, so any later step shows that they are there.
  const since = events.findLastIndex(({ reason = "" }) =>
    /^(Pulling|Pulled|Created|FailedCreatePodSandBox|SandboxChanged)$/.test(reason),
  );
  const attachedAt = events.findLastIndex(({ reason }) => reason === "SuccessfulAttachVolume");
  const failures = events.filter(
    ({ reason = "" }, i) =>
      i > since && (/^Failed(Mount|MapVolume)$/.test(reason) || (reason === "FailedAttachVolume" && i > attachedAt)),
  );
  const event =
    failures.findLast(
      ({ message = "" }) => !/Unable to (attach or )?mount volumes|failed to sync \w+ cache/.test(message),
    ) ?? failures.at(-1);
  return event && eventEvidence(event);
}

/** The workloads of a storage driver, known by a word of its name: `longhorn` in `driver.longhorn.io`. */
export function driverOf(
  { world, subject }: TroubledPod,
  driver: string,
): { workloads: Workload[]; blocker?: SubjectRef } {
  const words = driver
    .split(/[./]/)
    .filter((word) => !/^(csi|driver|k8s|k8s-sigs|kubernetes|io|com|org|net|cluster|local|rancher|cloud)$/.test(word));
  const isNamed = ({ metadata }: KubeObject): boolean => words.some((word) => metadata.name.includes(word));
  const workloads = WORKLOAD_KINDS.flatMap((kind) => world.view.list(kind)).filter(isNamed);
  const charts = world.view
    .list("HelmChart")
    .filter(isNamed)
    .map(({ metadata }) => subjectRef("HelmChart", metadata));
  return {
    workloads,
    blocker: blockerAmong(world, subject.ref, [...workloads.map((one) => subjectOwning(world, one)), ...charts])?.ref,
  };
}

export function csiDriverOf({ world, object }: TroubledPod): string | undefined {
  return firstOf(claimsOf(world, object), ({ spec }) =>
    spec?.volumeName
      ? lookUp(world, "PersistentVolume", { namespace: "", name: spec.volumeName })?.spec?.csi?.driver
      : undefined,
  );
}
