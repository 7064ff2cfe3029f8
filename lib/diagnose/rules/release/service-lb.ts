import { statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { isUnscheduled, schedulerMessageOf } from "@/lib/diagnose/placement";
import { explainPods, workloadOwnerOf } from "@/lib/diagnose/reasons/explain";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { readinessOf, unreadyPodsOf } from "@/lib/diagnose/subjects/workloads";
import { unique } from "@/lib/kube/collections";
import { pathOf, refOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { Service, Workload } from "@/lib/kube/types";

/** ServiceLB gives a Service the addresses of the nodes on which a DaemonSet of its own has opened the Service's ports. */

function daemonSetOf({ world }: Subject, service: Service): Workload | undefined {
  const { name, namespace } = refOf(service);
  return world.view.list("DaemonSet").find(({ metadata }) => {
    const labelled = (key: string): string | undefined =>
      Object.entries(metadata.labels ?? {}).find(([label]) => label.endsWith(`.cattle.io/${key}`))?.[1];
    // Older releases put it beside the Service, with no labels.
    return labelled("svcname")
      ? labelled("svcname") === name && labelled("svcnamespace") === namespace
      : metadata.name === `svclb-${name}` && metadata.namespace === namespace;
  });
}

function portsOf({ spec }: Service): string[] {
  return (spec?.ports ?? []).map(({ port, protocol = "TCP" }) => `${port}/${protocol}`);
}

function explainTakenPorts({ world }: Subject, service: Service): Pick<Detection, "summary" | "steps"> {
  const shared = (other: Service): string[] => portsOf(other).filter((port) => portsOf(service).includes(port));
  const holders = world.view
    .list("Service")
    .filter((other) => other.status?.loadBalancer?.ingress?.length && shared(other).length > 0);
  const [holder] = holders;
  if (!holder) {
    const text = `Give it other ports, or move the pod that has ${listOf(portsOf(service))} as a hostPort, often an ingress controller.`;
    return { summary: "another pod holds one of its ports on every node", steps: [{ text }] };
  }
  const ports = listOf(unique(holders.flatMap(shared)));
  const { name } = holder.metadata;
  const isTraefik = pathOf(refOf(holder)) === "kube-system/traefik";
  const giveWay = isTraefik
    ? "or, if this replaces Traefik, add traefik to disable on every server"
    : `or change the ports of ${name}`;
  return {
    summary: `the load balancer ${listOf(
      holders.map((one) => pathOf(refOf(one))),
      2,
    )} holds ${ports} on every node`,
    steps: [
      {
        text: `ServiceLB opens a Service's ports on the nodes themselves, so only one can have each. Give this one other ports, route to it through ${name}, ${giveWay}.`,
      },
    ],
  };
}

/** Undefined if ServiceLB has not taken up this Service. The summary completes "… gets no address: …". */
export function explainServiceLb(subject: Subject, service: Service): Detection | undefined {
  const daemonSet = daemonSetOf(subject, service);
  if (!daemonSet) return undefined;
  const { ready, wanted } = readinessOf(daemonSet);
  const evidence = [statusEvidence(daemonSet, `${ready} of ${wanted} pods are ready.`)];
  if (wanted === 0) {
    const text =
      "Once any node has the label svccontroller.k3s.cattle.io/enablelb, only those where it is true count, and of those only the ones in the Service's lbpool. Label an untainted node.";
    return { summary: "no node may run its ServiceLB pod", evidence, steps: [{ text }] };
  }
  if (ready > 0) {
    const text =
      "With externalTrafficPolicy: Local, only a node that runs both a ServiceLB pod and one of the Service's own counts. A node also needs an address of the Service's IP family.";
    return { summary: "its ServiceLB pods are ready, but on no node that can serve it", evidence, steps: [{ text }] };
  }
  const pod = unreadyPodsOf(subject.world, daemonSet)?.[0];
  const message = pod && isUnscheduled(pod) ? (schedulerMessageOf(pod) ?? "") : "";
  if (pod && /free ports/.test(message))
    return { ...explainTakenPorts(subject, service), evidence: [statusEvidence(pod, message), ...evidence] };
  const trouble = explainPods([workloadOwnerOf(subject, daemonSet)])?.detection;
  // No value of the chart reaches this pod, so its fixes are left out.
  return {
    summary: `its ServiceLB pod is not ready${trouble ? `: ${trouble.summary}` : ""}`,
    fault: trouble?.fault,
    evidence: [...(trouble?.evidence ?? []), ...evidence],
    steps: trouble?.steps,
  };
}
