import { archiveFix, patchSpec, simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { failingHostOf, fetchErrorOf, hostOf } from "./fetch-error";

export const repoPlainHttp: Rule = {
  code: "repo-plain-http",
  stage: "fetch",
  severity: "error",
  title: "The registry speaks only HTTP",
  meaning: "Helm uses HTTPS for an OCI registry unless it is told otherwise. This one answers in plain HTTP.",
  remedy: "Set plainHTTP: true. For a chart repository, write its address with http://.",
  chart(chart) {
    const evidence = fetchErrorOf(
      chart,
      /server gave HTTP response to HTTPS client|first record does not look like a TLS handshake/,
    );
    if (!evidence) return;
    const host = failingHostOf(chart);
    const summary = `${host} speaks HTTP, and Helm expects HTTPS`;
    if (chart.sourceType === "repo" && host !== hostOf(chart)) {
      const text = "The repository gives this address for the chart. Correct it there, or upload the chart.";
      return { summary, evidence: [evidence], steps: [{ text }], fixes: [archiveFix(chart)] };
    }
    const field = chart.sourceType === "repo" ? "repo" : "chart";
    const fix =
      chart.sourceType !== "oci"
        ? simpleFix(
            "http",
            "Use http://",
            patchSpec(chart, { [field]: (chart.spec[field] ?? "").replace(/^https:/, "http:") }),
          )
        : chart.supports("plainHTTP") &&
          !chart.spec.plainHTTP &&
          simpleFix("plainHTTP", "Set plainHTTP: true", patchSpec(chart, { plainHTTP: true }));
    return {
      summary,
      evidence: [evidence],
      steps: fix
        ? []
        : [{ text: "This controller cannot use an OCI registry over HTTP. Serve it over HTTPS, or upload the chart." }],
      fixes: [fix || archiveFix(chart)],
    };
  },
};
