import type { Condition, HelmChartSpec } from "../types";

export const JOB_FAILED = "Job has reached configured number of retries without succeeding";

export const UNSUPPORTED: Condition[] = [
  { type: "JobCreated", status: "False" },
  { type: "Failed", status: "True", reason: "Unsupported version", message: "Only Helm v3 charts are supported" },
];

export function jobConditions(jobKey: string, failed: boolean): Condition[] {
  return [
    { type: "JobCreated", status: "True", reason: "Job created", message: `Applying HelmChart using Job ${jobKey}` },
    failed
      ? { type: "Failed", status: "True", reason: "Job failed", message: JOB_FAILED }
      : { type: "Failed", status: "False" },
  ];
}

/** How the ApplyJob Event names the chart's origin. */
export function describeSource({ chart = "", chartContent, repo, version }: HelmChartSpec): string {
  if (chartContent) return "inline spec.chartContent";
  const wanted = version ? `version ${version}` : "latest stable version";
  if (chart.startsWith("oci://")) return `${wanted} from OCI registry ${chart}`;
  if (!repo || chart.includes("://")) return chart;
  return `${version ? `${chart} ${wanted}` : `${wanted} of ${chart}`} from chart repository ${repo}`;
}
