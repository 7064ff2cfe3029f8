import { argumentEvidence, eventEvidence, eventsAbout, statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection, DetectionDraft } from "@/lib/diagnose/finding";
import type { FixOffer } from "@/lib/diagnose/fix";
import { configFileOf } from "@/lib/diagnose/network";
import { valueFix } from "@/lib/diagnose/offers";
import { blockerAmong, followsStep, providersOf, subjectOwning, workloadsWithRole } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import { pendingBalancersOf } from "@/lib/diagnose/subjects/services";
import type { Subject } from "@/lib/diagnose/subjects/subject";
import { mergeLayers } from "@/lib/helm/layers";
import { isPresent } from "@/lib/kube/collections";
import { formatPath, leavesOf } from "@/lib/kube/json";
import { disabledComponentsOf, flagOf, isServer } from "@/lib/kube/nodes";
import { pathOf, refOf, type SubjectRef, subjectRef } from "@/lib/kube/refs";
import type { KubeObject, Service } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { explainServiceLb } from "./service-lb";

/** Its summary completes "… gets no address: …". */
type Explanation = DetectionDraft;

const BALANCER = /metallb|kube-vip|purelb|openelb|loxilb/;

/** What MetalLB, Cilium and cloud providers say when they will not give one. */
const REFUSALS: [RegExp, string, string][] = [
  [
    /is not allowed in config|not compatible with requested address pool/,
    "the address that it asks for is in no pool",
    "Ask for an address inside a pool, or add this one to an IPAddressPool.",
  ],
  [
    /can't change sharing key|already in use on|does not allow sharing|already_allocated/,
    "another Service holds the address that it asks for",
    "Ask for another address. To share one, both Services need the same sharing key, different ports, and the same externalTrafficPolicy.",
  ],
  [
    /unknown pool/,
    "the pool that it names does not exist",
    "Create that IPAddressPool in MetalLB's namespace, or correct the Service's annotation.",
  ],
  [
    /no available IPs|no suitable pool/,
    "MetalLB has no free address for it",
    "Create an IPAddressPool and an L2Advertisement in MetalLB's namespace; since 0.13 it reads no ConfigMap. If a pool exists, it is used up, or has autoAssign: false.",
  ],
  [
    /no_pool|pool_selector_mismatch/,
    "no pool of Cilium's matches it",
    "Create a CiliumLoadBalancerIPPool whose serviceSelector matches it.",
  ],
  [/out_of_ips/, "Cilium's pools are used up", "Add addresses to the CiliumLoadBalancerIPPool."],
];

function explainRefusal({ world }: Subject, service: Service): Explanation | undefined {
  const event = eventsAbout(world, service).findLast(({ type }) => type === "Warning");
  const condition = service.status?.conditions?.find(({ status }) => status === "False");
  const evidence = condition
    ? statusEvidence(service, `${condition.reason}: ${condition.message}`)
    : event && eventEvidence(event);
  if (!evidence) return undefined;
  const [
    ,
    summary = "its provider refuses",
    text = "Give the provider what its message asks for, often an annotation on the Service.",
  ] = REFUSALS.find(([pattern]) => pattern.test(evidence.text)) ?? [];
  return { summary, evidence: [evidence], steps: [{ text }] };
}

/** Whatever is named like a load balancer, and the subjects that install it. */
function balancersOf({ world }: Subject): { names: string[]; owners: SubjectRef[] } {
  const isBalancer = (object: KubeObject): boolean => BALANCER.test(pathOf(refOf(object)));
  const running = (["Deployment", "DaemonSet", "Service"] as const).flatMap((kind) =>
    world.view.list(kind).filter(isBalancer),
  );
  const charts = world.view
    .list("HelmChart")
    .filter((chart) => isBalancer(chart) || BALANCER.test(String(chart.spec?.chart)));
  const files = world.view.list("Addon").filter(isBalancer);
  return {
    names: [...running, ...charts].map((one) => BALANCER.exec(pathOf(refOf(one)))?.[0] ?? one.metadata.name),
    owners: [
      ...running.flatMap((object) => subjectOwning(world, object) ?? []),
      ...charts.map(({ metadata }) => subjectRef("HelmChart", metadata)),
      ...files.map(({ metadata }) => subjectRef("Addon", metadata)),
      ...providersOf(world, "cloud"),
    ],
  };
}

const OTHER_TYPE: Step = { text: "If it needs no address of its own, make it a ClusterIP or NodePort Service." };

function explainAbsence(subject: Subject): Explanation {
  const servers = subject.world.view.list("Node").filter(isServer);
  const distribution = subject.distribution();
  const file = configFileOf(distribution);
  const disabling = servers.find((node) => disabledComponentsOf(node).includes("servicelb"));
  const isOn =
    distribution === "k3s" ? !disabling : servers.some((node) => flagOf(node, "enable-servicelb") === "true");
  if (isOn) {
    const text =
      "ServiceLB runs in the servers' cloud controller, and should have made a DaemonSet svclb-… for it. Look for svclb and cloud-controller errors in their logs.";
    return { summary: "ServiceLB has not taken it up", steps: [{ text }] };
  }
  const turnOn =
    distribution === "k3s" ? `take servicelb out of disable in ${file}` : `set enable-servicelb: true in ${file}`;
  return {
    summary: `ServiceLB is ${distribution === "k3s" ? "disabled" : "off in RKE2"}, and nothing replaces it`,
    fault: "Nothing in this cluster gives load balancers an address",
    evidence: disabling ? [argumentEvidence(disabling, "disable")] : [],
    steps: [
      { text: `Install a load balancer such as MetalLB, or ${turnOn} on every server and restart them one at a time.` },
      OTHER_TYPE,
    ],
  };
}

function explain(subject: Subject, service: Service): Explanation {
  const { world, ref } = subject;
  const own = explainServiceLb(subject, service);
  if (own) return own;
  const { names, owners } = balancersOf(subject);
  const blockedBy = blockerAmong(world, ref, owners)?.ref;
  if (blockedBy)
    return { summary: `${blockedBy.name} has yet to provide one`, blockedBy, steps: [followsStep(blockedBy)] };
  const refusal = explainRefusal(subject, service);
  if (refusal) return refusal;
  const { loadBalancerClass } = service.spec ?? {};
  if (loadBalancerClass) {
    const text =
      "Only a controller that is set to this class takes it up. Give yours the same class, or remove loadBalancerClass.";
    return { summary: `nothing serves its loadBalancerClass ${loadBalancerClass}`, steps: [{ text }] };
  }
  const [balancer] = [...names, ...workloadsWithRole(world, "cloud").map(({ metadata }) => metadata.name)];
  if (!balancer) return explainAbsence(subject);
  const text = BALANCER.test(balancer)
    ? `${balancer} needs a range of addresses to give out: for MetalLB an IPAddressPool, for kube-vip its cloud provider's ConfigMap or an address on the Service.`
    : `Not every cloud provider makes load balancers. If ${balancer} does not, install one such as MetalLB.`;
  return { summary: `${balancer} is installed, but gives it none`, steps: [{ text }, OTHER_TYPE] };
}

function detect(subject: Subject, fixes: FixOffer[] = []): Detection | undefined {
  const [service] = subject.overdueOn("address") ? pendingBalancersOf(subject.world, subject.index) : [];
  if (!service) return undefined;
  const { summary, evidence = [], ...advice } = explain(subject, service);
  const ports = service.spec?.ports?.map(({ port }) => port).join(", ");
  return {
    summary: `Service ${service.metadata.name} gets no address: ${summary}`,
    evidence: [...evidence, statusEvidence(service, `type: LoadBalancer, ports ${ports}, no address.`)],
    fixes: advice.blockedBy ? [] : fixes,
    ...advice,
  };
}

export const loadBalancerPending: Rule = {
  code: "load-balancer-pending",
  stage: "release",
  severity: "error",
  title: "A load balancer gets no address",
  meaning:
    "A Service of type LoadBalancer is reachable from outside only once something gives it an address: k3s's ServiceLB, MetalLB, or a cloud. Helm does not wait for that.",
  remedy: "Free the port that another holds, give the provider a pool, or install a provider.",
  addon: (addon) => detect(addon),
  chart(chart) {
    if (!chart.waitingOn("address")) return;
    const type = leavesOf(mergeLayers(chart.layers())).find(({ value }) => value === "LoadBalancer");
    return detect(chart, [type && valueFix(formatPath(type.path))].filter(isPresent));
  },
};
