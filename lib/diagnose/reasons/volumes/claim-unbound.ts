import { compareEvents, eventEvidence, messageOfEvent, statusEvidence } from "@/lib/diagnose/evidence";
import { listAll } from "@/lib/diagnose/look-up";
import { claimNamesOf } from "@/lib/diagnose/placement";
import { followsStep } from "@/lib/diagnose/providers";
import { pullSteps } from "@/lib/diagnose/pull-advice";
import { describePull, pullFailureIn } from "@/lib/diagnose/pulls";
import { mentions } from "@/lib/diagnose/reasons/keys";
import type { Change, Explanation, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { recognise } from "@/lib/diagnose/signatures/signature";
import { STORAGE_SIGNATURES } from "@/lib/diagnose/signatures/storage";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { unique } from "@/lib/kube/collections";
import { ADDON_NAMESPACE, annotationOf, VOLUME_HELPER_PREFIX } from "@/lib/kube/marks";
import { parseQuantity } from "@/lib/kube/quantity";
import { describeRef, refOf } from "@/lib/kube/refs";
import { matchesSelector } from "@/lib/kube/selector";
import { INDEX } from "@/lib/kube/state";
import { firstLineOf, listOf, sh } from "@/lib/kube/text";
import type { Claim, PersistentVolume } from "@/lib/kube/types";
import { driverOf, renewClaimStep, type UnboundClaim, unboundClaimsOf } from "./claims";

const LOCAL_PATH = /local-path/;

function byMode(pod: TroubledPod, unbound: UnboundClaim, provisioner = ""): Explanation | undefined {
  const mode = unbound.claim.spec?.accessModes?.find((one) => one.endsWith("Many"));
  const warning = unbound.event?.type === "Warning" ? unbound.event.message : undefined;
  if (!mode || !(warning ? /ReadWriteOnce|access ?mode/i.test(warning) : LOCAL_PATH.test(provisioner)))
    return undefined;
  const change: Change = {
    text: "Ask for ReadWriteOnce, which pods on one node can still share",
    field: "the claim's accessModes",
    keys: [{ key: /[^.]*accessModes?$/i, holds: mentions(mode) }],
    to: (current) => (Array.isArray(current) ? ["ReadWriteOnce"] : "ReadWriteOnce"),
  };
  return {
    summary: `it asks for ${mode}, which ${provisioner || "its class"} does not offer`,
    evidence: [],
    steps: [change, renewClaimStep(pod, unbound)],
  };
}

/** local-path makes each folder with a short-lived pod, whose image an air gap often lacks. */
function byHelperPod(pod: TroubledPod, { claim, event }: UnboundClaim): Explanation | undefined {
  const name = `${VOLUME_HELPER_PREFIX}${claim.metadata.uid}`;
  const namespaces = unique([
    ADDON_NAMESPACE,
    ...driverOf(pod, "local-path").workloads.map((one) => refOf(one).namespace),
  ]);
  const warning = namespaces
    .flatMap((namespace) => pod.world.view.find("Event", INDEX.about({ kind: "Pod", namespace, name })))
    .sort(compareEvents)
    .findLast(({ message = "" }) => /failed to pull image/i.test(message));
  const pull = warning && pullFailureIn(eventEvidence(warning));
  if (pull)
    return {
      summary: `local-path's helper pod cannot start, as ${describePull(pull)}`,
      evidence: [pull.evidence],
      steps: pullSteps(pod.subject, pull, pod.node()),
    };
  if (!/create process timeout/.test(event?.message ?? "")) return undefined;
  const node = annotationOf(claim, "volume.kubernetes.io/selected-node") ?? "the node";
  return {
    summary: `local-path's helper pod does not finish on ${node}`,
    evidence: [],
    steps: [
      {
        text: `The helper makes the volume's folder. If it shows ImagePullBackOff, load its busybox image onto ${node}. If it shows Error, it may not write the folder: under SELinux, install ${pod.subject.distribution()}-selinux and label the folder container_file_t.`,
        command: sh`kubectl get pods -A --watch --field-selector ${`metadata.name=${name}`}`,
      },
    ],
  };
}

function byProvisioner(pod: TroubledPod, { event }: UnboundClaim, provisioner: string): Explanation {
  const { workloads, blocker } = driverOf(pod, provisioner);
  if (blocker)
    return {
      summary: `the provisioner ${provisioner} waits for ${blocker.name}`,
      evidence: [],
      blockedBy: blocker,
      steps: [followsStep(blocker)],
    };
  if (event?.type === "Warning") {
    const known = recognise(STORAGE_SIGNATURES, eventEvidence(event), pod);
    const error = firstLineOf(
      messageOfEvent(event).replace(
        /^failed to provision volume with StorageClass "[^"]*": (rpc error: code = \w+ desc = )?/,
        "",
      ),
    );
    const text = `The fault lies with ${provisioner} or the storage behind it, not with this pod. Once it is fixed, the claim binds by itself.`;
    return known
      ? { ...known, evidence: [] }
      : { summary: `${provisioner} reports: ${error}`, evidence: [], steps: [{ text }] };
  }
  const unready = workloads.find((one) => !readinessOf(one).isReady || readinessOf(one).wanted === 0);
  const text = unready
    ? `Get ${describeRef(refOf(unready))} running. It belongs to the provisioner.`
    : workloads.length > 0
      ? `${listOf(workloads.map(({ metadata }) => metadata.name))} runs, but has not taken the claim. The provisioner that the class names must be exactly the name that it serves.`
      : `No workload of ${provisioner} is to be seen, though its StorageClass exists. Install it, or use another class.`;
  return { summary: `the provisioner ${provisioner} does not answer`, evidence: [], steps: [{ text }] };
}

function misfitOf({ spec, status, metadata }: PersistentVolume, claim: Claim): string {
  const [has, wanted] = [spec?.capacity?.storage, claim.spec?.resources?.requests?.storage];
  const mode = claim.spec?.accessModes?.find((one) => !spec?.accessModes?.includes(one));
  const [own, asked] = [spec?.storageClassName ?? "", claim.spec?.storageClassName ?? ""];
  if (status?.phase === "Released") return "is Released: it still remembers an earlier claim";
  if (spec?.claimRef && spec.claimRef.name !== claim.metadata.name) return `belongs to the claim ${spec.claimRef.name}`;
  if (own !== asked) return `has the class "${own}", not "${asked}"`;
  if ((parseQuantity(String(has)) ?? 0) < (parseQuantity(String(wanted)) ?? 0))
    return `has ${has}, and the claim asks for ${wanted}`;
  if (mode) return `does not offer ${mode}`;
  return matchesSelector(metadata.labels, claim.spec?.selector)
    ? "fits, but lies on a node that the pod cannot use"
    : "lacks the labels that the claim selects";
}

function byHand(pod: TroubledPod, { claim }: UnboundClaim): Explanation {
  const { volumeName, resources, accessModes = [], storageClassName } = claim.spec ?? {};
  const volumes = (listAll(pod.world, "PersistentVolume") ?? []).filter(({ metadata, status }) =>
    volumeName ? metadata.name === volumeName : status?.phase !== "Bound",
  );
  const lines = volumes.slice(0, 10).map((volume) => `${volume.metadata.name} ${misfitOf(volume, claim)}`);
  const released = volumes.find(
    ({ status, spec }) => status?.phase === "Released" && (volumeName || spec?.claimRef?.name === claim.metadata.name),
  );
  const create = `Nothing makes volumes for this claim. Create a PersistentVolume${volumeName ? ` named ${volumeName}` : ""} of at least ${resources?.requests?.storage}, ${accessModes.join(" and ")}, with ${storageClassName ? `the class ${storageClassName}` : "no class"}.`;
  return {
    summary: released
      ? `the volume ${released.metadata.name} is Released, and still remembers an earlier claim`
      : lines.length === 1
        ? `the volume ${lines[0]}`
        : "no PersistentVolume fits it",
    evidence: [lines.length > 0 && { source: "Volume by volume", text: lines.join("\n") }],
    steps: [
      released
        ? {
            text: "Let the volume forget the old claim. It then binds to the new one, with its data.",
            command: sh`kubectl patch pv ${released.metadata.name} -p ${'{"spec":{"claimRef":{"uid":null,"resourceVersion":null}}}'}`,
          }
        : { text: lines.length > 0 ? `${create} Or correct one of those listed.` : create },
    ],
  };
}

export const claimUnbound: Reason = {
  name: "claim-unbound",
  group: "volumes",
  title: "The claim gets no volume",
  meaning: "The class's provisioner is absent or fails, or no volume made by hand fits the claim.",
  remedy: "Fix the provisioner, or change what the claim asks for.",
  isPatient: true,
  pod(pod) {
    const [unbound] = unboundClaimsOf(pod);
    if (!unbound) {
      const message = pod.fit()?.message ?? "";
      const names = listOf(claimNamesOf(pod.object));
      const text = "The claims could not be read here. Their Events say why they get no volume.";
      const steps = [{ text, command: sh`kubectl describe pvc -n ${pod.namespace}` }];
      return /unbound.*PersistentVolumeClaims/.test(message)
        ? {
            summary: `its volume is not bound${names && `: ${names}`}`,
            evidence: [statusEvidence(pod.object, message)],
            steps,
          }
        : undefined;
    }
    const storageClass = listAll(pod.world, "StorageClass")?.find(
      ({ metadata }) => metadata.name === unbound.claim.spec?.storageClassName,
    );
    const provisioner = unbound.provisioner ?? storageClass?.provisioner;
    const isStatic =
      unbound.claim.spec?.volumeName ||
      provisioner === "kubernetes.io/no-provisioner" ||
      (!provisioner && unbound.event?.type !== "Warning");
    const cause = isStatic
      ? byHand(pod, unbound)
      : (byMode(pod, unbound, provisioner) ??
        byHelperPod(pod, unbound) ??
        byProvisioner(pod, unbound, provisioner ?? "of its class"));
    return {
      ...cause,
      summary: `its claim ${unbound.name} gets no volume: ${cause.summary}`,
      evidence: [...cause.evidence, ...unbound.evidence],
    };
  },
};
