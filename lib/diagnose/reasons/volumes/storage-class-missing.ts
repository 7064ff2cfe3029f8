import { listAll } from "@/lib/diagnose/look-up";
import { followsStep } from "@/lib/diagnose/providers";
import { adviceFor } from "@/lib/diagnose/reasons/change";
import { equals } from "@/lib/diagnose/reasons/keys";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { firstOf } from "@/lib/kube/collections";
import { nearest } from "@/lib/kube/nearest";
import { disabledComponentsOf } from "@/lib/kube/nodes";
import { listOf, sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { driverOf, isDefaultClass, renewClaimStep, unboundClaimsOf } from "./claims";

function provisionerStep({ world, subject }: TroubledPod, wanted: string | undefined): Step {
  const server = world.view.list("Node").find((node) => disabledComponentsOf(node).includes("local-storage"));
  if (server && (!wanted || wanted === "local-path"))
    return {
      text: `${server.metadata.name} runs with disable: local-storage. Take that away on every server and restart them, or install other storage.`,
    };
  const intro = subject.distribution() === "rke2" ? "RKE2 comes with no storage. " : "";
  return {
    text: `${intro}Install a provisioner, such as local-path-provisioner or Longhorn, with ${wanted ? `a StorageClass named ${wanted}` : "a default StorageClass"}. The claim then binds by itself.`,
  };
}

export const storageClassMissing: Reason = {
  name: "storage-class-missing",
  group: "volumes",
  title: "The claim has no StorageClass",
  meaning:
    "The claim names a class that does not exist, or names none in a cluster with no default. RKE2 comes with no storage, and k3s has only local-path.",
  remedy: "Name a class that exists, make one the default, or install a provisioner.",
  isPatient: true,
  pod: (pod) =>
    firstOf(unboundClaimsOf(pod), (unbound) => {
      const { claim, name, event, provisioner, evidence } = unbound;
      const wanted = claim.spec?.storageClassName;
      if (provisioner || wanted === "" || claim.spec?.volumeName) return undefined;
      const classes = listAll(pod.world, "StorageClass");
      const isMissing = classes
        ? !classes.some((one) => (wanted ? one.metadata.name === wanted : isDefaultClass(one)))
        : /storageclass\S* "[^"]*" not found|no storage class is set/.test(event?.message ?? "");
      // Volumes made by hand can bear a class's name without there being such a class.
      if (
        !isMissing ||
        (wanted && listAll(pod.world, "PersistentVolume")?.some(({ spec }) => spec?.storageClassName === wanted))
      )
        return undefined;

      const names = (classes ?? []).map(({ metadata }) => metadata.name);
      const best = (wanted && nearest(wanted, names)) || classes?.find(isDefaultClass)?.metadata.name || names[0];
      const summary = wanted
        ? `its claim ${name} names the StorageClass ${wanted}, which does not exist`
        : `its claim ${name} names no StorageClass, and the cluster has no default one`;
      const listed = classes && {
        source: "StorageClasses",
        text:
          listOf(
            classes.map((one) => `${one.metadata.name}${isDefaultClass(one) ? " (default)" : ""}`),
            12,
          ) || "The cluster has none.",
      };
      const blockedBy = driverOf(
        pod,
        wanted ?? "longhorn.local-path.nfs.openebs.ceph.vsphere-csi.harvester-csi",
      ).blocker;
      const found = { summary, evidence: [...evidence, listed] };
      if (blockedBy) return { ...found, blockedBy, steps: [followsStep(blockedBy)] };
      const key = /[^.]*storageClass(Name)?$/i;
      const change: Change = {
        text: best ? "Name a class that exists" : "Or, once there is a class, name it",
        field: "the claim's storageClassName",
        keys: [wanted ? { key, holds: equals(wanted) } : { key: /((persistence|storage)\.)?storageClass(Name)?$/i }],
        to: () => best,
      };
      if (!best) {
        // With no class to name, setting the value is no fix yet.
        const later = wanted === undefined ? undefined : adviceFor(pod.owner, change);
        return {
          summary,
          evidence: [...found.evidence, later?.evidence],
          steps: [provisionerStep(pod, wanted), ...(later ? [...later.steps, renewClaimStep(pod, unbound)] : [])],
        };
      }
      if (wanted) return { ...found, steps: [change, renewClaimStep(pod, unbound)] };
      const text = `Make ${best}${names.length > 1 ? ", or another class," : ""} the default. From Kubernetes 1.26 the waiting claim then takes it.`;
      return {
        ...found,
        steps: [
          {
            text,
            command: sh`kubectl annotate storageclass ${best} storageclass.kubernetes.io/is-default-class=true --overwrite`,
          },
        ],
      };
    }),
};
