import { statusEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { patchSpec, RERUN_FIX, simpleFix } from "@/lib/diagnose/offers";
import { blockerAmong, providersOf, unreadyProvidersOf, workloadsWithRole } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isUnexplainedCrash } from "@/lib/diagnose/subjects/helm-failure";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { fetchErrorOf, hostOf } from "./fetch-error";

const NO_ANSWER =
  /lookup \S+(?: on \S+)?: (?:(?:read|write|dial) (?:udp|tcp) \S+ ?.*?)?(i\/o timeout|connection refused|no route to host|network is unreachable|operation not permitted)/;
/** The C resolver says this both when the server is silent and when it reports a failure. */
const UNCLEAR = /lookup \S+ (?:Try again|Temporary failure in name resolution)/;

/** With the log gone: the chart needs a name looked up, and no DNS pod is there to do it. */
function outageOf(chart: ChartSubject): Evidence | undefined {
  if (!isUnexplainedCrash(chart) || !/^\S+\.[a-z]+(:\d+)?$/i.test(hostOf(chart))) return undefined;
  const servers = workloadsWithRole(chart.world, "dns");
  const [first] = servers;
  const isDown = first && servers.every((server) => readinessOf(server).ready === 0);
  return isDown ? statusEvidence(first, "No pod is ready.") : undefined;
}

export const clusterDnsDown: Rule = {
  code: "cluster-dns-down",
  stage: "fetch",
  severity: "error",
  title: "Cluster DNS does not answer",
  meaning:
    "An install pod looks up the repository's name through CoreDNS. No answer came at all, so CoreDNS is down, or the pod network does not carry the question to it.",
  remedy: "Mend CoreDNS. If it is running, check the pod network between the nodes.",
  chart(chart) {
    const { world } = chart;
    // A bootstrap pod asks the node's resolver instead.
    const evidence = chart.spec.bootstrap
      ? undefined
      : (fetchErrorOf(chart, NO_ANSWER) ?? fetchErrorOf(chart, UNCLEAR) ?? outageOf(chart));
    if (!evidence) return;
    const isServing = workloadsWithRole(world, "dns").some((workload) => readinessOf(workload).ready > 0);
    if (isServing && !NO_ANSWER.test(evidence.text)) return;
    if (!isServing && chart.roles().includes("dns")) {
      return {
        summary: "This chart installs cluster DNS, but needs cluster DNS to find its repository",
        evidence: [evidence],
        fixes: [simpleFix("bootstrap", "Use the node's DNS (bootstrap: true)", patchSpec(chart, { bootstrap: true }))],
      };
    }
    const providers = isServing ? unreadyProvidersOf(world, "dns") : providersOf(world, "dns");
    const blocker = blockerAmong(world, chart.ref, providers)?.ref;
    const text = blocker
      ? `Nothing needs changing here. Mend ${blocker.name}, and this follows by itself.`
      : isServing
        ? "CoreDNS is ready now. If the next try fails too, check that the firewall lets the pod network through between nodes (UDP 8472 for VXLAN)."
        : "No CoreDNS pod is ready. Check that it is not disabled, and why its pods do not run.";
    return {
      summary: "Cluster DNS does not answer, so the repository's name cannot be looked up",
      evidence: [evidence],
      blockedBy: blocker,
      steps: [{ text, command: blocker ? undefined : "kubectl get pods -n kube-system -l k8s-app=kube-dns -o wide" }],
      fixes: isServing ? [RERUN_FIX] : [],
    };
  },
};
