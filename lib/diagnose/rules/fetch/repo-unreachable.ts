import type { Step } from "@/lib/diagnose/finding";
import type { FixOffer } from "@/lib/diagnose/fix";
import { archiveFix, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { fetchErrorOf, hostOf } from "./fetch-error";

const UNKNOWN_NAME = /lookup ([\w.-]+)(?: on \S+)?: /;
const NO_PATH =
  /dial (tcp|udp)|i\/o timeout|connection (refused|reset)|no route to host|network is unreachable|handshake timeout|deadline exceeded|Client\.Timeout|proxyconnect|": EOF|(: |code )(50[0234]|429)\b|Service Unavailable|Bad Gateway/;

function hostFix(name: string): FixOffer {
  return {
    id: "host",
    label: `Add a host entry for ${name}`,
    questions: [{ id: "address", label: `IP address of ${name}`, input: "text" }],
    actions: ({ address = "" }) => [{ type: "host", name, address }, { type: "rerun" }],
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
    const name = UNKNOWN_NAME.exec(evidence.text)?.[1];
    const steps: Step[] = !name
      ? [
          {
            text: "Check that the repository is up, and that pods may reach it. Behind a proxy, the servers need HTTP_PROXY and HTTPS_PROXY, which they pass on to install pods.",
          },
        ]
      : [
          {
            text: chart.spec.bootstrap
              ? `A bootstrap pod uses the node's resolver, so add ${name} to /etc/hosts on each server.`
              : "See and change the cluster's host entries.",
            tool: "hosts",
          },
        ];
    return {
      summary: name
        ? `The repository's name ${name} does not resolve`
        : `Nothing answers at the repository ${hostOf(chart)}`,
      evidence: [evidence],
      steps,
      fixes: [...(name && !chart.spec.bootstrap ? [hostFix(name)] : []), sourceFix(chart), archiveFix(chart)],
    };
  },
};
