import type { Evidence } from "@/lib/diagnose/finding";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";

/** Helm's error, if it came while fetching the chart and matches. */
export function fetchErrorOf(chart: ChartSubject, pattern: RegExp): Evidence | undefined {
  const failure = chart.failure();
  // Addresses and names in the message can hold any word.
  const printed =
    failure?.message.replace(/\b(?:https?|oci):\/\/[^\s"]*?(index\.yaml|tags\/list)?(?=:?[\s"]|$)/g, "URL$1") ?? "";
  return failure?.mayBeFetch && pattern.test(printed) ? failure.evidence : undefined;
}

function hostIn(address: string): string | undefined {
  // People leave a slash in a password unescaped.
  return /^\w+:\/\/(?:[^/]*@|[^/:[]*:(?!\d+\/).*@)?([^/?#]+)/.exec(address)?.[1];
}

/** The host and port that the chart comes from, without any login. */
export function hostOf({ spec, sourceType }: ChartSubject): string {
  const address = (sourceType === "repo" || sourceType === "inline" ? spec.repo : spec.chart) ?? "";
  // The job image knows this one repository by itself.
  if (address.startsWith("stable/")) return "charts.helm.sh";
  const host = hostIn(address) ?? "The repository";
  return host.includes("KUBERNETES_API") ? "The server's static folder" : host;
}

/** The host of the request that failed. An index or a redirect can lead to another one than the spec names. */
export function failingHostOf(chart: ChartSubject): string {
  const requests = chart
    .failure()
    ?.message.matchAll(/\b(?:(?:Get|Head|Post) "|failed to fetch )(https?:\/\/[^\s"]+)/gi);
  const address = [...(requests ?? [])].at(-1)?.[1] ?? "";
  const isOwnStatic = chart.spec.chart?.includes("KUBERNETES_API") && address.includes("/static/");
  return (!isOwnStatic && hostIn(address)) || hostOf(chart);
}
