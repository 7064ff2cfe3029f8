import type { FixOffer } from "@/lib/diagnose/fix";
import { patchSpec, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { Failure } from "@/lib/kube/failure";
import { failingHostOf, fetchErrorOf } from "./fetch-error";

function caFix(chart: ChartSubject): FixOffer {
  return {
    id: "repoCA",
    label: chart.spec.repoCA ? "Replace the CA" : "Trust its CA",
    questions: [{ id: "repoCA", label: "CA certificate (PEM)", input: "multiline" }],
    actions: ({ repoCA = "" }) => {
      if (!repoCA.includes("-----BEGIN CERTIFICATE-----") || repoCA.includes("PRIVATE KEY")) {
        throw new Failure(
          "invalid",
          "Give the CA's certificate in PEM form, beginning -----BEGIN CERTIFICATE-----, and no private key.",
        );
      }
      return [patchSpec(chart, { repoCA })];
    },
  };
}

function adviceOn(error: string): string {
  if (/current time \S+ is before/.test(error)) return "The node's clock is behind. Set it, and the next try succeeds.";
  if (!/valid for [^ ]*(traefik\.default|ingress\.local)\b/.test(error))
    return "No CA fixes this. Renew the certificate, or use the name that it is for.";
  return "That is an ingress controller's stand-in certificate. If the repository is not behind one, its name resolved to your own ingress: pods try the node's search domain first, and a wildcard record there answers every name. Remove the search domain or the wildcard, or give the nodes a resolv-conf without it.";
}

export const repoUntrusted: Rule = {
  code: "repo-untrusted",
  stage: "fetch",
  severity: "error",
  title: "The repository's certificate is refused",
  meaning: "The install pod trusts only public CAs and the one in repoCA. What the nodes trust does not count.",
  remedy: "Put the repository's CA in repoCA.",
  chart(chart) {
    const evidence = fetchErrorOf(chart, /x509: |failed to verify certificate/);
    if (!evidence) return;
    const fault = /has expired|not yet valid/.test(evidence.text)
      ? "has expired, or a clock is wrong"
      : /valid for|IP SANs|not valid for any|Common Name/.test(evidence.text)
        ? "is for another name"
        : undefined;
    return {
      summary: `The certificate of ${failingHostOf(chart)} ${fault ?? "comes from a CA that the install pod does not trust"}`,
      evidence: [evidence],
      steps: fault ? [{ text: adviceOn(evidence.text) }] : [],
      fixes: fault || !chart.supports("repoCA") ? [sourceFix(chart)] : [caFix(chart)],
    };
  },
};
