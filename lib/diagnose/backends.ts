import { isPresent, unique } from "@/lib/kube/collections";
import { conditionOf, flagOf, isServer, isTrue } from "@/lib/kube/nodes";
import { type NamespacedName, pathOf, refOf } from "@/lib/kube/refs";
import { listOf, sh } from "@/lib/kube/text";
import { createdAt, MINUTE, timeOf } from "@/lib/kube/time";
import type { Pod } from "@/lib/kube/types";
import type { Step } from "@/lib/site/step";
import { argumentEvidence, statusEvidence } from "./evidence";
import type { Detection, Evidence } from "./finding";
import {
  hostFirewallStep,
  missingRouteSteps,
  nodeTrafficFault,
  serverWithoutKubeProxy,
  serviceNetworkFault,
} from "./network";
import { isCatchingUp } from "./providers";
import type { Subject } from "./subjects/subject";
import { PATIENCE } from "./subjects/wait";

/** Follows a call that the API server made to a Service, for a webhook or an APIService, to the pods behind it. */

export interface Explanation extends Pick<Detection, "blockedBy" | "awaits" | "fault"> {
  /** Completes "its Service …". */
  reason: string;
  evidence: Evidence[];
  steps: Step[];
}

export interface FailedCall {
  service: NamespacedName;
  error: string;
  at: number;
}

const NO_ANSWER =
  /deadline exceeded|i\/o timeout|Client\.Timeout|request canceled|no route to host|network is unreachable|handshake timeout|code 50[23]|while dialing/;
const NO_PODS = /no endpoints available|have no addresses|cannot find endpoint/;

function podsBehind({ world }: Subject, name: NamespacedName): Pod[] {
  const matchLabels = world.view.get("Service", name)?.spec?.selector;
  const version = `${world.period(MINUTE / 2)}`;
  const pods =
    matchLabels &&
    world.peek({ type: "objects", kind: "Pod", namespace: name.namespace, labels: { matchLabels }, version });
  return pods?.status === "ready" ? pods.value.filter(({ metadata }) => !metadata.deletionTimestamp) : [];
}

function explainTimeout(subject: Subject, pods: Pod[], { service, error }: FailedCall): Explanation {
  const nodes = unique(pods.map(({ spec }) => spec?.nodeName).filter(isPresent));
  const evidence = pods.slice(0, 3).map((pod) => statusEvidence(pod, `Ready, on ${pod.spec?.nodeName}.`));
  const servers = subject.world.view.list("Node").filter(isServer);
  const remote = servers.map(({ metadata }) => metadata.name).filter((name) => nodes.some((node) => node !== name));
  const hardened = servers.find((server) => flagOf(server, "profile"));
  const reason = `has ready pods, but the API server cannot reach them on ${listOf(nodes, 3)}`;
  const policy: Step = {
    text: `A NetworkPolicy in ${service.namespace} keeps the API server out, unless it admits the pods' port from anywhere.`,
    command: sh`kubectl get networkpolicy --namespace ${service.namespace}`,
  };
  const network = serviceNetworkFault(subject, nodes[0], error);
  const byArguments = network.evidence.length > 0 && {
    reason,
    ...network,
    evidence: [...evidence, ...network.evidence],
  };
  const caller = servers.length === 1 ? servers[0]?.metadata.name : undefined;
  const routes = missingRouteSteps(subject, caller ?? "a server", error);
  if (routes) return (serverWithoutKubeProxy(subject) && byArguments) || { reason, evidence, steps: routes };
  if (remote.length > 0) {
    const { fault, ...more } = nodeTrafficFault(
      subject,
      remote,
      nodes.filter((node) => node !== remote[0]),
    );
    const steps = hardened ? [policy, ...more.steps] : more.steps;
    return { reason, fault, evidence: [...evidence, ...more.evidence], steps };
  }
  if (hardened) return { reason, evidence: [...evidence, argumentEvidence(hardened, "profile")], steps: [policy] };
  // The call never leaves the node, and nothing but the node's arguments could show that its network is at fault.
  if (byArguments) return byArguments;
  if (/no route to host/.test(error)) return { reason, evidence, steps: network.steps };
  const firewall = hostFirewallStep(
    subject,
    nodes[0],
    `If there is none, a firewall on ${nodes[0]} drops the packets.`,
  );
  return { reason, evidence, steps: [policy, firewall] };
}

function explainAnswer({ service, error }: FailedCall, pods: Pod[]): Explanation | undefined {
  const restart = pods[0] && sh`kubectl delete pod ${refOf(pods[0]).name} --namespace ${service.namespace}`;
  const explained = (reason: string, text: string, command?: string): Explanation => ({
    reason,
    evidence: [],
    steps: [{ text, command }],
  });
  if (/x509: certificate has expired or is not yet valid/.test(error)) {
    const text =
      "If the servers' clocks are right, renew the certificate in the Secret that its pods mount, and restart them.";
    return explained("has a certificate that has expired or is not yet valid", text, restart);
  }
  if (/x509: /.test(error)) {
    const text =
      "The caBundle in its configuration is not that of the certificate that its pods serve. Run the chart that installed it again, which writes both, and then restart the pods.";
    return explained("has a certificate that the API server does not accept", text, restart);
  }
  if (/proxyconnect|": Forbidden|https:\S+ Forbidden/.test(error)) {
    const text =
      "The servers leave the pod and service networks out of the proxy by themselves, but not the nodes' own addresses. Add those to NO_PROXY on each server.";
    return explained("is called through the servers' proxy, which refuses", text);
  }
  if (/bad status from \S+ 40[13]/.test(error)) {
    const text =
      "Its pods do not accept the API server's client certificate. They read its CA from the ConfigMap kube-system/extension-apiserver-authentication when they start, so restart them.";
    return explained("refuses the API server", text, restart);
  }
  if (
    pods.length === 0 ||
    !/connection refused|HTTP response to HTTPS|does not look like a TLS|bad status from/.test(error)
  )
    return undefined;
  const text = `The call arrives, but nothing there serves it. Compare the Service's targetPort with the port on which ${pods[0]?.metadata.name} serves HTTPS.`;
  return explained("leads to a port on which its pods do not serve this", text);
}

export function explainCall(subject: Subject, call: FailedCall): Explanation {
  const { world } = subject;
  const pods = podsBehind(subject, call.service);
  const ready = pods.filter((pod) => isTrue(pod, "Ready"));
  const readyAt = Math.min(...ready.map((pod) => timeOf(conditionOf(pod, "Ready")?.lastTransitionTime)));
  const isStarting =
    ready.length > 0
      ? isCatchingUp(world, readyAt, call.at)
      : pods.some((pod) => world.isWithin(PATIENCE, createdAt(pod)));
  const awaits = isStarting ? `the pods behind the Service ${pathOf(call.service)} to answer` : undefined;
  const answered = explainAnswer(call, ready);
  if (answered) return { ...answered, awaits };
  if (ready.length > 0 && NO_ANSWER.test(call.error)) return { ...explainTimeout(subject, ready, call), awaits };

  const [pod] = pods;
  const text =
    ready.length > 0
      ? "Its pods are ready now, so the next try may succeed."
      : pod
        ? `Bring back the pod ${pathOf(refOf(pod))}, and this follows by itself.`
        : "Start the workload behind that Service: it is scaled to zero, deleted, or has other labels than the Service selects.";
  const states = (one: Pod): string[] =>
    (one.status?.containerStatuses ?? []).flatMap(({ name, state }) =>
      state?.waiting ? [`${name}: ${state.waiting.reason}`] : [],
    );
  return {
    reason: ready.length === 0 && pod ? "has no ready pod" : "does not answer",
    awaits,
    evidence:
      pod && ready.length === 0
        ? [statusEvidence(pod, [`${pod.status?.phase}, not ready.`, ...states(pod)].join(" "))]
        : [],
    steps: [
      pod || NO_PODS.test(call.error)
        ? { text }
        : {
            text: "Its pods could not be read. See whether any is ready; if so, the network between the servers and its node is at fault.",
            command: sh`kubectl get endpointslices --namespace ${call.service.namespace} --selector ${`kubernetes.io/service-name=${call.service.name}`}`,
          },
    ],
  };
}
