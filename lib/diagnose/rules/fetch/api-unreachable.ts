import type { Detection } from "@/lib/diagnose/finding";
import { apiRefusalOf, serviceNetworkFault } from "@/lib/diagnose/network";
import { RERUN_AFTER_FIX } from "@/lib/diagnose/offers";
import { blockerAmong, firstBootWait, followsStep, providersOf, unreadyProvidersOf } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isTrue } from "@/lib/kube/nodes";
import type { SubjectRef } from "@/lib/kube/refs";

const NO_PATH =
  /dial tcp|i\/o timeout|connection (refused|reset)|no route to host|network is unreachable|handshake timeout|deadline exceeded|proxyconnect|client connection lost|: EOF|: Forbidden|Service Unavailable|Bad Gateway/;
const API_CALL =
  /"https:\/\/(?:[\d.]+|\[[\da-f:]+\]|kubernetes\.default[\w.]*)(?::\d+)?\/(?:version|api\/v1|apis?\b[/?"]|openapi\/|static\/)/;

/** The pod has run, so its node had a network, and still has one while it is Ready. */
function networkBlockerOf({ world, ref, pod }: ChartSubject): SubjectRef | undefined {
  const node = world.view.get("Node", { namespace: "", name: pod?.spec?.nodeName ?? "" });
  const isServed = !node || isTrue(node, "Ready");
  return blockerAmong(world, ref, isServed ? unreadyProvidersOf(world, "cni") : providersOf(world, "cni"))?.ref;
}

type Explanation = Pick<Detection, "summary" | "fault" | "steps" | "why">;

/** The call arrived somewhere, so the network is not at fault. */
function explainAnswer({ pod }: ChartSubject, message: string): Explanation | undefined {
  const node = pod?.spec?.nodeName ?? "the pod's node";
  const explained = (summary: string, text: string): Explanation => ({
    summary,
    fault: summary,
    why: "Helm runs in a pod, and calls the API server with that pod's token and CA. The call is answered, but not as it should be.",
    steps: [{ text }],
  });
  const refusal = apiRefusalOf(message, node, "run the Job again, which gives its pod a new token");
  if (refusal) return explained(refusal.fault, refusal.text);
  if (!/proxyconnect|: Forbidden|Bad Gateway|Unable to connect/.test(message)) return undefined;
  const variables = pod?.spec?.containers?.[0]?.env ?? [];
  const text = variables.some(({ name }) => name === "no_proxy")
    ? "The pod has no_proxy in lower case, which the server never sets. Whatever adds it, such as a webhook or a helm-controller of your own, must list the service network in NO_PROXY too."
    : "The server keeps the service network out of the proxy by itself, so something else sends the call there: a helm-controller of your own, a webhook that adds proxy variables, or a transparent proxy on the node. Exempt the service network in that.";
  return explained("A proxy takes the install pod's calls to the API server", text);
}

export const apiUnreachable: Rule = {
  code: "api-unreachable",
  stage: "fetch",
  severity: "error",
  title: "The install pod cannot reach the API server",
  meaning:
    "Helm runs in a pod and calls the API server through the cluster's service network. From this node that fails: the pod network, a firewall or a proxy is in the way.",
  remedy:
    "Fix the node's service network: kube-proxy's iptables rules, the firewall, or the address that the server advertises.",
  chart(chart) {
    const failure = chart.failure();
    const message = failure?.message ?? "";
    // When a hook outlasts the timeout, the call that was polling it is cut off too.
    const isHookTimeout = /(pre|post)-(install|upgrade|delete).*context deadline exceeded/s.test(message);
    const isApiCall =
      !message.startsWith("looks like") && !isHookTimeout && API_CALL.test(message) && NO_PATH.test(message);
    const isOwnStatic = !message.includes("/static/") || chart.spec.chart?.includes("KUBERNETES_API");
    if (!failure || !(/kubernetes cluster unreachable/i.test(message) || (isApiCall && isOwnStatic))) return;
    const evidence = [failure.evidence];
    const answered = explainAnswer(chart, message);
    if (answered) return { ...answered, evidence, fixes: [RERUN_AFTER_FIX] };
    const node = chart.pod?.spec?.nodeName;
    const summary = node
      ? `Pods on ${node} cannot reach the API server`
      : "The install pod could not reach the API server";
    if (chart.spec.bootstrap) {
      const text = `A bootstrap pod calls the API server at 127.0.0.1 on its own node. Check that ${node ?? "this node"} runs one, on the port that the error names, and that bind-address does not keep it off 127.0.0.1.`;
      return { summary, evidence, steps: [{ text }], fixes: [RERUN_AFTER_FIX] };
    }
    const blockedBy = networkBlockerOf(chart);
    if (blockedBy) return { summary, evidence, blockedBy, steps: [followsStep(blockedBy)] };
    const network = serviceNetworkFault(chart, node, message);
    return { summary, ...network, evidence: [...evidence, ...network.evidence], awaits: firstBootWait(chart) };
  },
};
