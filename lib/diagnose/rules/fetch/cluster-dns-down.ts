import { argumentEvidence, statusEvidence } from "@/lib/diagnose/evidence";
import type { Detection, Evidence } from "@/lib/diagnose/finding";
import { configFileOf, nodeTrafficFault, serviceNetworkFault } from "@/lib/diagnose/network";
import { patchSpec, simpleFix } from "@/lib/diagnose/offers";
import {
  blockerAmong,
  firstBootWait,
  followsStep,
  isCatchingUp,
  providersOf,
  unreadyProvidersOf,
  workloadsWithRole,
} from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isUnexplainedCrash } from "@/lib/diagnose/subjects/helm-failure";
import { readinessOf } from "@/lib/diagnose/subjects/workloads";
import { isPresent, unique } from "@/lib/kube/collections";
import { conditionOf, disabledComponentsOf, isTrue } from "@/lib/kube/nodes";
import { MINUTE, timeOf } from "@/lib/kube/time";
import type { Pod } from "@/lib/kube/types";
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

type Explanation = Omit<Detection, "summary">;

function explainAbsence(chart: ChartSubject): Explanation {
  const server = chart.world.view
    .list("Node")
    .find((node) => disabledComponentsOf(node).some((name) => /^(rke2-)?coredns$/.test(name)));
  const text = server
    ? `No CoreDNS pod is ready: the servers disable it. Take it out of disable in ${configFileOf(chart.distribution())}, or install another cluster DNS with bootstrap: true.`
    : "No CoreDNS pod is ready, and no addon provides one. Bring back the workload with the label k8s-app=kube-dns.";
  return {
    fault: "The cluster has no DNS",
    evidence: server ? [argumentEvidence(server, "disable")] : [],
    steps: [{ text }],
  };
}

/** CoreDNS is ready, so the question is lost on its way there. */
function explainPath(chart: ChartSubject, error: string): Explanation {
  const { world } = chart;
  const version = `${world.period(MINUTE)}`;
  const pods = workloadsWithRole(world, "dns")
    .flatMap(({ metadata: { namespace }, spec }): Pod[] => {
      return world.fetch({ type: "objects", kind: "Pod", namespace, labels: spec?.selector, version }) ?? [];
    })
    .filter((pod) => isTrue(pod, "Ready"));
  const readyAt = Math.min(...pods.map((pod) => timeOf(conditionOf(pod, "Ready")?.lastTransitionTime)), world.now);
  const isFresh = pods.length > 0 && isCatchingUp(world, readyAt, chart.failure()?.at ?? world.now);
  const awaits = isFresh ? "its next try, now that CoreDNS is ready" : firstBootWait(chart);
  const own = chart.pod?.spec?.nodeName ?? "its node";
  const others = unique(pods.map(({ spec }) => spec?.nodeName).filter(isPresent)).filter((node) => node !== own);
  const network = others.length > 0 ? nodeTrafficFault(chart, [own], others) : serviceNetworkFault(chart, own, error);
  const placed = pods
    .slice(0, 3)
    .map((pod) => statusEvidence(pod, `Ready, on ${pod.spec?.nodeName}. The install pod is on ${own}.`));
  return { ...network, awaits, evidence: [...placed, ...network.evidence] };
}

export const clusterDnsDown: Rule = {
  code: "cluster-dns-down",
  stage: "fetch",
  severity: "error",
  title: "Cluster DNS does not answer",
  meaning:
    "An install pod looks up the repository's name through CoreDNS. No answer came at all, so CoreDNS is down, or the pod network does not carry the question to it.",
  remedy: "Fix CoreDNS. If it is running, check the pod network between the nodes.",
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
    const summary = "Cluster DNS does not answer, so the repository's name cannot be looked up";
    const blockedBy = blockerAmong(world, chart.ref, providers)?.ref;
    if (blockedBy) return { summary, evidence: [evidence], blockedBy, steps: [followsStep(blockedBy)] };
    const explained = isServing ? explainPath(chart, evidence.text) : explainAbsence(chart);
    return { summary, ...explained, evidence: [evidence, ...explained.evidence] };
  },
};
