import { MAX_CHART_CONTENT_BYTES } from "@/lib/helm/archive";
import { valuesContentOf } from "@/lib/helm/layers";
import { MAX_CHART_NAME_LENGTH, sourceTypeOf } from "@/lib/helm/source";
import { parseImage } from "@/lib/kube/image";
import { isUnmanaged, MARKS } from "@/lib/kube/marks";
import { formatBytes } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import type { Code } from "./code";
import type { AtPath, Problem } from "./problem";

/**
 * What the API server accepts in a HelmChart, but the controller or Helm cannot use. Lint reports each fault at its
 * line. The rule of the same code asks the same check, and adds what the cluster shows.
 */

export interface SpecFault extends Omit<Problem<AtPath>, "code" | "message" | "path"> {
  path: string[];
  /** A sentence without its full stop. It quotes no value that could be a password. */
  summary: string;
  /** An unusual repository could make it work, so a rule waits for Helm to say so too. */
  isLikelyOnly?: boolean;
}

type SpecCheck = (chart: HelmChart) => SpecFault | undefined;

const sourceMissing: SpecCheck = (chart) => {
  if (sourceTypeOf(chart) !== "none") return undefined;
  return {
    path: ["spec"],
    part: "key",
    summary: "No chart source: it has neither chart nor chartContent",
    suggestion: chart.spec?.repo
      ? "Add chart, with its name in the repository."
      : "Add chart and repo. To set values for a chart that exists, write kind: HelmChartConfig.",
  };
};

const repoInvalid: SpecCheck = (chart) => {
  const repo = chart.spec?.repo;
  const type = sourceTypeOf(chart);
  if (!repo || type === "inline" || type === "none") return undefined;
  const fault = (summary: string, suggestion: string): SpecFault => ({ path: ["spec", "repo"], summary, suggestion });
  const asOci = "Write chart: oci://REGISTRY/PATH/NAME, and remove repo.";
  // With a repo, the controller puts the HelmChart's name and a slash before whatever chart holds.
  if (type === "url")
    return fault("A chart given by its URL takes no repo", "Remove repo, or give chart only its name there.");
  if (type === "oci") return fault("An oci:// chart takes no repo", asOci);
  if (repo.startsWith("oci://")) return fault("An oci:// address belongs in chart, not in repo", asOci);
  if (/^[a-z][a-z0-9+]*:\/\//i.test(repo)) return undefined;
  return fault("The repo address lacks https:// or http://", "Start it with https://");
};

const chartNotFound: SpecCheck = (chart) => {
  const { chart: name = "", jobImage } = chart.spec ?? {};
  const type = sourceTypeOf(chart);
  const path = ["spec", "chart"];
  const [, prefix, rest] = /^(\w[\w.-]*(?::\d+)?)\/(.*)/.exec(name) ?? [];
  if (type === "repo" && prefix && !repoInvalid(chart)) {
    return {
      path,
      summary: `With repo set, Helm looks there for a chart whose name starts with ${prefix}/`,
      suggestion: `Write only the chart's name: ${rest?.split("/").at(-1)}`,
      isLikelyOnly: true,
    };
  }
  if (type !== "name-only") return undefined;
  const summary = "No repo says where to find the chart";
  if (!name.includes("/"))
    return { path, summary, suggestion: "Add repo, or give chart a full https:// or oci:// address." };
  // The Job adds only the repository `stable`, though an image of the user's own may bring others, or the chart's files.
  if (!prefix || prefix === "stable" || jobImage) return undefined;
  return {
    path,
    summary: `${summary}: the Job knows no repository named ${prefix}`,
    suggestion: /[.:]/.test(prefix)
      ? `Start it with ${name.endsWith(".tgz") ? "https://" : "oci://"}`
      : "Put the repository's address in repo, and only the chart's name in chart.",
    isLikelyOnly: true,
  };
};

const contentTooLarge: SpecCheck = ({ facts }) => {
  if ((facts?.archive?.encodedBytes ?? 0) <= MAX_CHART_CONTENT_BYTES) return undefined;
  return {
    path: ["spec", "chartContent"],
    summary: `chartContent does not fit the ${formatBytes(MAX_CHART_CONTENT_BYTES)} ConfigMap that the controller copies it into`,
    suggestion: "Serve the chart from a repository or an OCI registry, or on k3s from the server's static folder.",
  };
};

const contentInvalid: SpecCheck = ({ facts }) => {
  if (!facts?.archive?.error) return undefined;
  return {
    path: ["spec", "chartContent"],
    summary: facts.archive.error.replace(/\.$/, ""),
    suggestion: "Run helm package, and use what base64 -w0 prints for the .tgz.",
  };
};

const valuesUnparsable: SpecCheck = (object) => {
  const { problem } = valuesContentOf(object);
  if (!problem) return undefined;
  return {
    path: ["spec", "valuesContent"],
    inner: problem,
    summary: `Helm cannot read valuesContent. ${problem.message}`,
    suggestion: /^[^\n]*: [^\n]*: [^\n]*\n?$/.test(object.spec?.valuesContent ?? "")
      ? "For several lines, write valuesContent: |- since > joins them into one."
      : undefined,
  };
};

const nameTooLong: SpecCheck = ({ metadata: { name } }) => {
  if (name.length <= MAX_CHART_NAME_LENGTH) return undefined;
  return {
    path: ["metadata", "name"],
    summary: `The name has ${name.length} characters, and its Job allows ${MAX_CHART_NAME_LENGTH}`,
    suggestion: "Use a shorter name, or no Job can be made.",
  };
};

const unmanaged: SpecCheck = (chart) => {
  if (!isUnmanaged(chart)) return undefined;
  return {
    path: ["metadata", "annotations", MARKS.unmanaged],
    part: "key",
    severity: "warning",
    summary: "Marked unmanaged, so edits to it have no effect",
    suggestion: "Remove the annotation to have the chart installed. Any value counts, even false.",
  };
};

const helmVersionUnsupported: SpecCheck = ({ spec: { helmVersion } = {} }) => {
  if (!helmVersion || helmVersion === "v3") return undefined;
  return {
    path: ["spec", "helmVersion"],
    summary: `helmVersion is ${/^v?[\d.]+$/.test(helmVersion) ? helmVersion : "no version"}, and only v3 is supported`,
    suggestion: "Remove the field.",
  };
};

const imageNameInvalid: SpecCheck = ({ spec: { jobImage = "" } = {} }) => {
  // The controller trims it.
  if (!jobImage.trim() || parseImage(jobImage.trim())) return undefined;
  return {
    path: ["spec", "jobImage"],
    summary: "jobImage is not an image name",
    suggestion: "Write REGISTRY/PATH:TAG, with a lower-case path and no https://",
  };
};

export const SPEC_CHECKS = {
  "chart-source-missing": sourceMissing,
  "repo-invalid": repoInvalid,
  "chart-not-found": chartNotFound,
  "chart-content-too-large": contentTooLarge,
  "chart-content-invalid": contentInvalid,
  "values-unparsable": valuesUnparsable,
  "name-too-long": nameTooLong,
  "chart-unmanaged": unmanaged,
  "helm-version-unsupported": helmVersionUnsupported,
  "image-name-invalid": imageNameInvalid,
} satisfies Partial<Record<Code, SpecCheck>>;

export type SpecCode = keyof typeof SPEC_CHECKS;
