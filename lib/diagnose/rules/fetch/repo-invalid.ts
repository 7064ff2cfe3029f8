import { fieldEvidence } from "@/lib/diagnose/evidence";
import { patchSpec, simpleFix, sourceFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { ociChartOf } from "@/lib/helm/source";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";
import { fetchErrorOf, hostOf } from "./fetch-error";

const NO_INDEX =
  /is not a valid chart repository|could not find protocol handler|invalid chart URL format|URLindex\.yaml : 4\d\d|no API version specified|error loading .*index\.yaml|does not appear to be a gzipped archive|invalid[_ ]reference|invalid response `Content-Type`/;

export const repoInvalid: Rule = {
  code: "repo-invalid",
  stage: "fetch",
  severity: "error",
  title: "The address is not a chart repository",
  meaning:
    "repo must be an HTTP or HTTPS address with an index.yaml under it. An OCI address goes in chart, with repo left empty.",
  remedy: "Use the address that helm repo add takes, or move the oci:// address to chart.",
  chart(chart) {
    if (!chart.isToInstall || chart.isInstalled) return;
    const fault = SPEC_CHECKS["repo-invalid"](chart.object);
    const logged = fetchErrorOf(chart, NO_INDEX);
    if (!fault && !logged) return;
    const oci = fault && ociChartOf(chart.spec);
    return {
      summary:
        fault?.summary ??
        `${hostOf(chart)} has no ${chart.sourceType === "repo" ? "chart index" : "chart archive"} at that address`,
      evidence: [
        ...(chart.spec.repo ? [fieldEvidence(chart.object, ["spec", "repo"], `repo: ${chart.spec.repo}`)] : []),
        ...(logged ? [logged] : []),
      ],
      steps: /^https:\/\/(github\.com|artifacthub\.io)\//.test(chart.spec.repo ?? "")
        ? [
            {
              text: "That is the project's web page. Its README gives the repository's address after helm repo add, often https://OWNER.github.io/NAME.",
            },
          ]
        : [],
      fixes: [
        ...(oci
          ? [simpleFix("oci", "Put the OCI address in chart", patchSpec(chart, { repo: null, chart: oci }))]
          : []),
        sourceFix(chart),
      ],
    };
  },
};
