import { statusEvidence } from "@/lib/diagnose/evidence";
import { listAll } from "@/lib/diagnose/look-up";
import { RERUN_FIX } from "@/lib/diagnose/offers";
import { isOfRelease } from "@/lib/diagnose/reasons/change";
import { namingKeys } from "@/lib/diagnose/reasons/keys";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import { nearest } from "@/lib/kube/nearest";
import { refOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";

export const claimMissing: Reason = {
  name: "claim-missing",
  group: "volumes",
  title: "The pod's claim does not exist",
  meaning:
    "The pod names a PersistentVolumeClaim that nobody made, or that is being deleted. A value such as existingClaim makes a chart leave out its own.",
  remedy: "Create the claim, or name one that exists.",
  isPatient: true,
  pod(pod) {
    const message = pod.fit()?.message ?? "";
    const [, name, state] =
      /persistentvolumeclaim "([^"]+)" (not found|is being deleted|bound to non-existent)/.exec(message) ?? [];
    if (!name) return undefined;
    const evidence = [statusEvidence(pod.object, message)];
    if (state === "bound to non-existent")
      return {
        summary: `the volume of its claim ${name} no longer exists`,
        evidence,
        steps: [
          {
            text: `Create the PersistentVolume again under its old name, with a claimRef to ${name}. If its data is gone too, delete the claim and the pod to start empty.`,
          },
        ],
      };
    if (state === "is being deleted")
      return {
        summary: `its claim ${name} is being deleted`,
        evidence,
        steps: [
          {
            text: `The claim goes once no pod uses it, and its data too unless the volume's reclaim policy is Retain. Set that first if the data matters. Then stop the pods that use it, and make the claim again.`,
          },
        ],
      };
    const others = (listAll(pod.world, "PersistentVolumeClaim") ?? []).map(refOf);
    const here = others.filter(({ namespace }) => namespace === pod.namespace).map((one) => one.name);
    const elsewhere = others.find((one) => one.name === name);
    const meant = nearest(name, here);
    if (isOfRelease(pod.owner, "PersistentVolumeClaim", name))
      return {
        summary: `its claim ${name} was deleted`,
        evidence,
        steps: [{ text: "The release holds this claim, so another run makes it again, empty." }],
        fixes: [RERUN_FIX],
      };
    return {
      summary: `its claim ${name} does not exist in ${pod.namespace}${elsewhere ? `, but in ${elsewhere.namespace}` : ""}`,
      evidence: [...evidence, here.length > 0 && { source: `Claims in ${pod.namespace}`, text: listOf(here, 12) }],
      steps: [
        {
          text: meant ? `Name the claim ${meant}, or create ${name}` : `Create it in ${pod.namespace}, or name another`,
          field: "persistentVolumeClaim.claimName",
          keys: namingKeys(name),
          to: (current) => (Array.isArray(current) ? undefined : meant),
        },
      ],
    };
  },
};
