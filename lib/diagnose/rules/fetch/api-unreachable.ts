import { RERUN_FIX } from "@/lib/diagnose/offers";
import { blockerAmong, providersOf, unreadyProvidersOf } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isTrue } from "@/lib/kube/nodes";
import type { SubjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";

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

export const apiUnreachable: Rule = {
  code: "api-unreachable",
  stage: "fetch",
  severity: "error",
  title: "The install pod cannot reach the API server",
  meaning:
    "Helm runs in a pod and calls the API server through the cluster's service network. From this node that fails: the pod network, a firewall or a proxy is in the way.",
  remedy: "Check the CNI and the firewall on the node. Behind a proxy, put the service and pod networks in NO_PROXY.",
  chart(chart) {
    const failure = chart.failure();
    const message = failure?.message ?? "";
    // When a hook outlasts the timeout, the call that was polling it is cut off too.
    const isHookTimeout = /(pre|post)-(install|upgrade|delete).*context deadline exceeded/s.test(message);
    const isApiCall =
      !message.startsWith("looks like") && !isHookTimeout && API_CALL.test(message) && NO_PATH.test(message);
    const isOwnStatic = !message.includes("/static/") || chart.spec.chart?.includes("KUBERNETES_API");
    if (!failure || !(/kubernetes cluster unreachable/i.test(message) || (isApiCall && isOwnStatic))) return;
    const node = chart.pod?.spec?.nodeName;
    const distribution = chart.distribution();
    return {
      summary: node ? `Pods on ${node} cannot reach the API server` : "The install pod could not reach the API server",
      evidence: [failure.evidence],
      blockedBy: chart.spec.bootstrap ? undefined : networkBlockerOf(chart),
      steps: [
        /proxyconnect|: Forbidden|Bad Gateway/.test(message)
          ? {
              text: `The call went to a proxy. Add the service network (10.43.0.0/16 by default) to NO_PROXY in the ${distribution} service's environment file, and restart it.`,
            }
          : chart.spec.bootstrap
            ? {
                text: "A bootstrap pod calls the API server at 127.0.0.1 on its own node. Check that this node runs one, on the port that the error names.",
              }
            : {
                text: "Check that the CNI and kube-proxy run on that node, and that its firewall admits the pod and service networks.",
                command: sh`kubectl get pods -n kube-system --field-selector ${`spec.nodeName=${node ?? ""}`}`,
              },
      ],
      fixes: [RERUN_FIX],
    };
  },
};
