import { fieldEvidence } from "@/lib/diagnose/evidence";
import { sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { MAX_CHART_CONTENT_BYTES } from "@/lib/helm/archive";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";

export const chartContentTooLarge: Rule = {
  code: "chart-content-too-large",
  stage: "declaration",
  severity: "error",
  title: "chartContent is too large",
  meaning:
    "helm-controller copies chartContent into a ConfigMap, which holds at most 1 MiB. It cannot, so it creates no Job, and it reports nothing.",
  remedy: "Serve the chart from a repository or an OCI registry, or on k3s from the server's static folder.",
  chart(chart) {
    const fault = chart.isToInstall && SPEC_CHECKS["chart-content-too-large"](chart.object);
    if (!fault) return;
    const size = `${chart.object.facts?.archive?.encodedBytes} bytes of base64; the limit is ${MAX_CHART_CONTENT_BYTES}.`;
    const file = `charts/${chart.ref.name}.tgz`;
    const text = `With no repository, copy the .tgz to /var/lib/rancher/k3s/server/static/${file} on every server, and use this as the chart: https://%{KUBERNETES_API}%/static/${file}`;
    return {
      summary: fault.summary,
      evidence: [fieldEvidence(chart.object, fault.path, size)],
      // RKE2's API server does not serve the static folder.
      steps: chart.distribution() === "k3s" ? [{ text }] : [],
      fixes: [sourceFix(chart)],
    };
  },
};
