import type { FixOffer } from "@/lib/diagnose/fix";
import { archiveFix, patchSpec, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { toBase64 } from "@/lib/helm/record";
import { isPresent } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { failingHostOf, fetchErrorOf, hostOf } from "./fetch-error";

/** Helm looks up Docker Hub's login under the address that `docker login` has always used. */
function loginKeyOf(host: string): string {
  return /^(registry-1\.)?docker\.io$/.test(host) ? "https://index.docker.io/v1/" : host;
}

function loginFix(chart: ChartSubject, field: "authSecret" | "dockerRegistrySecret"): FixOffer {
  // A Secret that the chart already names may be shared, or hold a type that cannot change.
  const name = `${chart.ref.name}-${field === "authSecret" ? "repo" : "registry"}-login`;
  return {
    id: "login",
    label: "Give it a login",
    questions: [
      { id: "username", label: "User name", input: "text" },
      { id: "password", label: "Password or token", input: "secret" },
    ],
    actions: ({ username = "", password = "" }) => {
      const dockerConfig = JSON.stringify({
        auths: { [loginKeyOf(hostOf(chart))]: { auth: toBase64(`${username}:${password}`) } },
      });
      const fields: JsonMap =
        field === "authSecret"
          ? { type: "kubernetes.io/basic-auth", data: { username: toBase64(username), password: toBase64(password) } }
          : { type: "kubernetes.io/dockerconfigjson", data: { ".dockerconfigjson": toBase64(dockerConfig) } };
      const repo = chart.spec.repo?.replace(/:\/\/[^/]*@/, "://") ?? null;
      return [
        { type: "ensure", object: { kind: "Secret", namespace: chart.ref.namespace, name }, fields },
        patchSpec(chart, { [field]: { name }, repo }),
        // A change inside the Secret starts no run by itself.
        { type: "rerun" },
      ];
    },
  };
}

export const repoUnauthorized: Rule = {
  code: "repo-unauthorized",
  stage: "fetch",
  severity: "error",
  title: "The repository wants a login",
  meaning:
    "The repository answered 401 or 403: the chart has no login for it, or a wrong one. Some registries also answer this way for a chart that does not exist.",
  remedy: "Name a Secret in authSecret, or in dockerRegistrySecret for an OCI registry.",
  chart(chart) {
    const evidence = fetchErrorOf(
      chart,
      /(: |code:? )40[13]\b|basic credential not found|pull access denied|authentication required|no basic auth credentials|\bunauthorized:|\bdenied: |remote error: tls: (bad )?certificate/,
    );
    // No login makes an API server serve a folder that it does not have.
    if (!evidence || chart.spec.chart?.includes("KUBERNETES_API")) return;
    const host = failingHostOf(chart);
    // A registry's token server is another host too, but it takes the registry's login.
    if (chart.sourceType === "repo" && host !== hostOf(chart) && !getIn(chart.spec, ["authPassCredentials"])) {
      const text = `Helm sends a login only to ${hostOf(chart)}. If ${host} may see it, name it in authSecret and set authPassCredentials: true.`;
      return {
        summary: `${host}, where the repository keeps the chart, wants a login`,
        evidence: [evidence],
        steps: [{ text, tool: "editor" }],
        fixes: [sourceFix(chart), archiveFix(chart)],
      };
    }
    const field = chart.sourceType === "oci" ? "dockerRegistrySecret" : "authSecret";
    const hasLogin = Boolean(chart.spec[field]?.name) || /:\/\/[^/]*@/.test(chart.spec.repo ?? "");
    const canUseSecret = chart.supports(field) && chart.sourceType !== "url";
    const mayBeAbsent = chart.sourceType === "oci" && !hasLogin;
    return {
      summary: `${chart.sourceType === "oci" ? hostOf(chart) : host} ${hasLogin ? "refuses the chart's login" : "wants a login"}`,
      evidence: [evidence],
      steps: [
        mayBeAbsent && {
          text: "A registry answers the same for a chart that does not exist. If this one is public, its path is wrong.",
        },
        !canUseSecret && {
          text: "No Secret can carry the login here. Put it in the address, as https://user:password@host, or upload the chart.",
        },
      ].filter(isPresent),
      fixes: canUseSecret
        ? [loginFix(chart, field), ...(mayBeAbsent ? [sourceFix(chart)] : [])]
        : [sourceFix(chart), archiveFix(chart)],
    };
  },
};
