import { lookUp } from "@/lib/diagnose/look-up";
import { subjectOwning } from "@/lib/diagnose/providers";
import { equals, named } from "@/lib/diagnose/reasons/keys";
import type { Change, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { lacksOwnNode } from "@/lib/diagnose/subjects/workloads";
import { unique } from "@/lib/kube/collections";
import { WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { labelOf, MARKS } from "@/lib/kube/marks";
import { isPackagedName } from "@/lib/kube/packaged";
import { describeRef, keyOf, refOf } from "@/lib/kube/refs";
import { matchesSelector } from "@/lib/kube/selector";
import { listOf } from "@/lib/kube/text";
import type { Pod } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { holdersOf, refusalOf } from "./nearest";

function rivalOf({ world, subject }: TroubledPod, holder: Pod, ports: string): { name: string; step: Step | Change } {
  const service = labelOf(holder, MARKS.serviceLbName);
  const { namespace } = refOf(holder);
  const workload = WORKLOAD_KINDS.flatMap((kind) => world.view.list(kind)).find(
    (one) =>
      refOf(one).namespace === namespace &&
      one.spec?.selector &&
      matchesSelector(holder.metadata.labels, one.spec.selector),
  );
  const served =
    service &&
    lookUp(world, "Service", { namespace: labelOf(holder, MARKS.serviceLbNamespace) ?? namespace, name: service });
  const held = served || workload;
  const owner = held && subjectOwning(world, held);
  const name = service ? `ServiceLB, for the Service ${service}` : describeRef(refOf(workload ?? holder));
  if (service && owner && keyOf(owner) === keyOf(subject.ref)) {
    const keys = [{ key: named("service.type", "service.spec.type"), holds: equals("LoadBalancer") }];
    return {
      name,
      step: {
        text: "The pod and its own LoadBalancer Service both want the node's ports. Keep the pod's",
        field: "the Service's type",
        keys,
        to: () => "ClusterIP",
      },
    };
  }
  const packaged = [owner?.name, service].find((one) => one && isPackagedName(one, subject.distribution()));
  const text = packaged
    ? `The packaged ${packaged} has ${ports}. If this is to replace it, add ${packaged} to disable in /etc/rancher/${subject.distribution()}/config.yaml on every server, and restart them. That uninstalls ${packaged}.`
    : `If ${owner?.name ?? name} need not have ${ports} on this node, remove it or change its port.`;
  return { name, step: { text } };
}

export const hostPortTaken: Reason = {
  name: "host-port-taken",
  group: "scheduling",
  title: "Another pod holds the pod's host port",
  meaning:
    "Only one pod on a node can have a host port. On k3s, ServiceLB takes the ports of every LoadBalancer Service on every node.",
  remedy: "Remove or move whichever of the two should not have the port.",
  isPatient: true,
  pod(pod) {
    const refusal = refusalOf(pod, "port");
    if (!refusal || lacksOwnNode(pod.object, pod.fit(), pod.owner.pods)) return undefined;
    const { obstacles, rest, evidence } = refusal;
    const ports = unique(obstacles.map(({ port }) => String(port)));
    const [holder] = holdersOf(refusal).filter((other) => !pod.kinshipWith(other));
    const rival = holder && rivalOf(pod, holder, listOf(ports));
    return {
      summary: `${ports.length > 1 ? "ports" : "port"} ${listOf(ports)} of ${refusal.which} ${ports.length > 1 ? "are" : "is"} taken by ${rival?.name ?? "another pod"}`,
      evidence,
      steps: [
        rival?.step,
        {
          text: "Or give this pod another port",
          field: pod.object.spec?.hostNetwork ? "ports.containerPort" : "ports.hostPort",
          keys: [/(?<![^.])hostPorts?(\.[^.]+)*$/i, /[^.]*port$/i].map((key) => ({
            key,
            holds: equals(obstacles[0].port),
          })),
        },
        rest,
      ],
    };
  },
};
