import { resourceKeys } from "@/lib/diagnose/reasons/keys";
import { unitOf } from "@/lib/diagnose/reasons/on-node";
import type { Change, Explanation, Reason } from "@/lib/diagnose/reasons/reason";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { containersOf, podRequestOf, requestOf, type Shortage } from "@/lib/kube/fit";
import { formatQuantity, parseQuantity } from "@/lib/kube/quantity";
import { pathOf, refOf } from "@/lib/kube/refs";
import { reasonsOf, refusalOf } from "./nearest";

function lowering(pod: TroubledPod, resource: string, shortage?: Shortage): Change[] {
  const [container] = containersOf(pod.object).sort((a, b) => requestOf(b, resource) - requestOf(a, resource));
  if (!container) return [];
  const room = shortage && shortage.free - (shortage.wanted - requestOf(container, resource));
  return [
    {
      text: `Lower the ${resource} request of ${container.name}${room && room > 0 ? `, to under ${formatQuantity(resource, room)}` : ""}`,
      field: `resources.requests.${resource}`,
      container: container.name,
      keys: resourceKeys(container, "requests", resource),
    },
  ];
}

/** The scheduler says so, but the pods that fill the nodes cannot all be seen. */
function unmeasured(pod: TroubledPod): Explanation | undefined {
  const fit = pod.fit();
  const [, resource = "pods"] = /Insufficient ([\w./-]*\w)|Too many pods/.exec(fit?.message ?? "") ?? [];
  if (!fit || !/Insufficient|Too many pods/.test(fit.message) || fit.nodes[0]?.obstacles.length) return undefined;
  const amount = podRequestOf(pod.object, resource);
  const asks = resource !== "pods" && amount > 0 ? `: it asks for ${formatQuantity(resource, amount)}` : "";
  return {
    summary:
      resource === "pods" ? "the nodes run too many pods" : `the nodes have insufficient ${resource} left${asks}`,
    evidence: fit.evidence,
    steps: [...(asks ? lowering(pod, resource) : []), { text: "Free some room on a node, or add one." }],
  };
}

export const insufficientResources: Reason = {
  name: "insufficient-resources",
  group: "scheduling",
  title: "No node has room for the pod's requests",
  meaning: "The scheduler adds up what pods request, not what they use. A node can be idle and still full.",
  remedy: "Lower the request, make room, or add a node.",
  isPatient: true,
  pod(pod) {
    const refusal = refusalOf(pod, "resources");
    const shortage = refusal?.obstacles[0].shortage;
    if (!refusal || !shortage) return unmeasured(pod);
    const { resource, wanted, allocatable, free } = shortage;
    const { name, rest, evidence } = refusal;
    const show = (amount: number): string => formatQuantity(resource, amount);
    if (resource === "pods") {
      const text = `Add a node, or raise the kubelet's maxPods on ${name}. Its pod network has addresses for about 250.`;
      return { summary: `${refusal.which} ${reasonsOf(refusal)}`, evidence, steps: [{ text, tool: "nodes" }, rest] };
    }
    const offers = (pod.fit()?.nodes ?? []).map(
      ({ node }) => parseQuantity(String(node.status?.allocatable?.[resource])) ?? 0,
    );
    if (Math.max(...offers) === 0) {
      const text = resource.startsWith("hugepages")
        ? `Reserve huge pages on a node (vm.nr_hugepages), and restart its ${unitOf(pod, refusal.node)}.`
        : `A device plugin offers ${resource} to the kubelet. Install it, or fix its pod, on a node that has the device.`;
      return {
        summary: `its pod asks for ${show(wanted)} ${resource}, which no node offers`,
        evidence,
        steps: [{ text }, rest],
      };
    }
    const largest = (refusal.obstacles[0].holders ?? [])
      .sort((a, b) => podRequestOf(b, resource) - podRequestOf(a, resource))
      .slice(0, 5);
    const fits = wanted <= allocatable;
    const lines = largest.map((other) => `${pathOf(refOf(other))}: ${show(podRequestOf(other, resource))}`);
    return {
      summary: `its pod asks for ${show(wanted)} ${resource}, and ${name} has ${fits ? `${show(free)} of ${show(allocatable)} free` : `${show(allocatable)} in all`}`,
      evidence: [
        ...evidence,
        fits && lines.length > 0 && { source: `Largest ${resource} requests on ${name}`, text: lines.join("\n") },
      ],
      steps: [
        ...refusal.obstacles.flatMap((one) =>
          one.shortage?.free && one.shortage.resource !== "pods"
            ? lowering(pod, one.shortage.resource, one.shortage)
            : [],
        ),
        {
          text: fits
            ? `Or free ${show(wanted - free)} of requests on ${name}, or add a node.`
            : `If it does need that much, add a node with more than ${show(wanted)} ${resource}.`,
        },
        rest,
      ],
    };
  },
};
