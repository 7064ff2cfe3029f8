import { conditionOf } from "@/lib/kube/nodes";
import { keyOf, pathOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { ApiService } from "@/lib/kube/types";
import { type Explanation, explainCall } from "./backends";
import { statusEvidence } from "./evidence";
import { blockerAmong, followsStep, subjectOwning } from "./providers";
import type { Subject } from "./subjects/subject";

export function apiServiceNamed({ world }: Subject, name: string): ApiService | undefined {
  return world.view.get("APIService", { namespace: "", name });
}

/** Why the API server gets no answer for an API that it passes on to a Service. */
export function explainApiService(
  subject: Subject,
  api: ApiService,
): Omit<Explanation, "reason"> & { because: string } {
  const { world, ref } = subject;
  const { reason: code, message = "" } = conditionOf(api, "Available") ?? {};
  const status = statusEvidence(api, `${code}: ${message}`);
  const service = api.spec?.service ?? { namespace: "", name: "" };
  const itsService = `its Service ${pathOf(service)}`;
  // k3s puts the APIService, the Service and the Deployment of metrics-server into a file each.
  const parts = [api, world.view.get("Service", service), world.view.get("Deployment", service)];
  const owners = parts.flatMap((part) => (part && subjectOwning(world, part)) ?? []);
  const blockedBy = blockerAmong(world, ref, owners.reverse())?.ref;
  if (blockedBy)
    return { because: `${itsService} does not answer`, blockedBy, evidence: [status], steps: [followsStep(blockedBy)] };
  if (code === "ServiceNotFound") {
    const isOwn = ref.kind === "HelmChart" && owners.some((owner) => keyOf(owner) === keyOf(ref));
    const step = isOwn
      ? { text: "If the chart holds that Service, running the Job again brings it back." }
      : {
          text: "If the software behind it is gone for good, delete the APIService. Until then no namespace can finish being deleted.",
          command: sh`kubectl delete apiservice ${api.metadata.name}`,
        };
    return { because: `${itsService} does not exist`, evidence: [status], steps: [step] };
  }
  const { reason, ...call } = explainCall(subject, { service, error: message, at: world.now });
  return { because: `${itsService} ${reason}`, ...call, evidence: [status, ...call.evidence] };
}
