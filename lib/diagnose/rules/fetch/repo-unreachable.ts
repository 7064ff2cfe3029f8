import type { FixOffer } from "@/lib/diagnose/fix";
import { configFileOf } from "@/lib/diagnose/network";
import { archiveFix, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import type { Step } from "@/lib/site/step";
import { failingHostOf, fetchErrorOf, hostOf } from "./fetch-error";

export const UNKNOWN_NAME = /lookup ([\w.-]+)(?: on \S+)?: /;
const OUT_OF_SERVICE = /(?:: |code:? )(5\d\d|429)\b/;
/** Go reports a proxy's answer to CONNECT as bare status text. */
const PROXY =
  /proxyconnect|": (Forbidden|Bad Gateway|Service Unavailable|Gateway Time-?out)|Proxy Authentication Required/;
/** Go writes `Get "URL": …` only where no HTTP answer came. */
const NO_ANSWER =
  /\b(Get|Head) "URL[^"]*": (?!unsupported protocol|http: no Host|stopped after|remote error: tls: (bad )?certificate)|dial (tcp|udp)|i\/o timeout|connection (refused|reset)|deadline exceeded|Client\.Timeout/;
const NO_PATH = new RegExp([NO_ANSWER, PROXY, OUT_OF_SERVICE].map(({ source }) => source).join("|"));

function hostFix(name: string): FixOffer {
  return {
    id: "host",
    label: `Add a host entry for ${name}`,
    questions: [{ id: "address", label: `IP address of ${name}`, input: "text" }],
    actions: ({ address = "" }) => [{ type: "host", name, address }, { type: "rerun" }],
  };
}

/** CoreDNS answered SERVFAIL: it is reached, and its own upstream is not. */
function upstreamStep(chart: ChartSubject): Step {
  return {
    text: `CoreDNS gets no answer from the resolver that it forwards to. Where the node's resolv.conf names only a loopback one, that is 8.8.8.8. Put a nameserver that pods can reach in a file, name it as resolv-conf in ${configFileOf(chart.distribution())}, and restart the node's service and CoreDNS.`,
  };
}

export const repoUnreachable: Rule = {
  code: "repo-unreachable",
  stage: "fetch",
  severity: "error",
  title: "The chart repository cannot be reached",
  meaning:
    "The install pod downloads the chart itself. The repository's name is unknown to DNS, or nothing answers at its address. Registry mirrors do not apply to charts.",
  remedy: "Correct the address, add a host entry for an internal name, or open the way through the firewall or proxy.",
  chart(chart) {
    const evidence = fetchErrorOf(chart, NO_PATH) ?? fetchErrorOf(chart, UNKNOWN_NAME);
    if (!evidence) return;
    const host = failingHostOf(chart);
    const otherSources = [sourceFix(chart), archiveFix(chart)];
    if (PROXY.test(evidence.text)) {
      const text =
        "Check HTTP_PROXY and HTTPS_PROXY on the servers, which pass them on to install pods. Put an internal repository in NO_PROXY.";
      return {
        summary: `The proxy does not let the install pod through to ${host}`,
        evidence: [evidence],
        steps: [{ text }],
        fixes: otherSources,
      };
    }
    const name = UNKNOWN_NAME.exec(evidence.text)?.[1];
    if (name) {
      const isFailing = /server misbehaving/.test(evidence.text);
      const text = chart.spec.bootstrap
        ? `A bootstrap pod uses the node's resolver, so add ${name} to /etc/hosts on each server.`
        : "See and change the cluster's host entries.";
      return {
        summary:
          hostOf(chart).split(":")[0] === name
            ? `The repository's name ${name} does not resolve`
            : `The chart needs a download from ${name}, and that name does not resolve`,
        evidence: [evidence],
        steps: [...(isFailing && !chart.spec.bootstrap ? [upstreamStep(chart)] : []), { text, tool: "hosts" }],
        fixes: chart.spec.bootstrap ? otherSources : [hostFix(name), ...otherSources],
      };
    }
    const status = OUT_OF_SERVICE.exec(evidence.text)?.[1];
    const text =
      "Check that the repository is up, and that pods may reach it. Behind a proxy, the servers need HTTP_PROXY and HTTPS_PROXY, which they pass on to install pods.";
    return {
      summary: status ? `${host} answers with the error ${status}` : `The install pod cannot connect to ${host}`,
      evidence: [evidence],
      steps: [{ text }],
      fixes: otherSources,
    };
  },
};
