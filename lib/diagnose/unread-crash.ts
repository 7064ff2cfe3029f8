import { isTrue } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import { describeRef, subjectRef } from "@/lib/kube/refs";
import type { Detection } from "./finding";
import { SERVICE_NETWORK_FAULT } from "./network";
import { providersOf } from "./providers";
import { crashLoop } from "./reasons/crashes/crash-loop";
import type { Explained } from "./reasons/explain";
import { crashOf, readLogStep } from "./reasons/output";
import { troubledPodsOf } from "./reasons/troubled-pod";
import { jobOf } from "./subjects/run";

/** Each costs a verdict, and a broken network stops them all alike. */
const MAX_WITNESSES = 3;

/** Ties a crash whose log cannot be read to a broken service network that CoreDNS or an install pod shows. */
export function withNetworkHint({ owner, detection }: Explained): Detection {
  const { world, ref } = owner.subject;
  const isUnread =
    detection.reason === crashLoop.name &&
    troubledPodsOf(owner).some((pod) => {
      const crash = crashOf(pod);
      return crash && readLogStep(pod, crash);
    });
  if (!isUnread) return detection;
  const installing = world.view
    .list("HelmChart")
    .filter((chart) => {
      const job = jobOf(world.view, chart);
      return job && !isTrue(job, "Complete");
    })
    .slice(0, MAX_WITNESSES)
    .map((chart) => subjectRef("HelmChart", chart.metadata));
  const witness = [...providersOf(world, "dns"), ...installing].find(
    (other) => world.verdictOf(other)?.findings[0]?.fault === SERVICE_NETWORK_FAULT,
  );
  if (!witness) return detection;
  const text = `The service network is broken, as ${describeRef(witness)} shows, and a program that needs the API server or DNS crashes for that. Fix that first.`;
  return {
    ...detection,
    // All that the distribution ships calls the API server. Of other programs, that is not known.
    blockedBy: isPackagedName(ref.name, owner.subject.distribution()) ? witness : undefined,
    steps: [{ text }, ...(detection.steps ?? [])],
  };
}
