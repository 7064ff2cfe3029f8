import { fromBase64, type Release } from "@/lib/helm/record";
import { sourceTypeOf } from "@/lib/helm/source";
import type { Files } from "@/lib/helm/tar";
import { unique } from "@/lib/kube/collections";
import { getIn } from "@/lib/kube/json";
import type { HelmChart } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";

/** A release record holds its chart, except for the subcharts. */

export interface ChartId {
  name: string;
  version: string;
}

/** A registry writes the + of a version as _. */
function bare(version: string): string {
  return version.replace(/^v/, "").replace("_", "+");
}

/** The chart that a spec asks for. The version is a range, or absent for the newest; a URL gives only a file name. */
function wantedBy(chart: HelmChart): { name?: string; version?: string; file?: string } {
  const { chart: address = "", version } = chart.spec ?? {};
  const last =
    address
      .replace(/[?#].*/, "")
      .split("/")
      .at(-1) ?? "";
  if (sourceTypeOf(chart) === "url") return { file: last.replace(/%2B/gi, "+") };
  const [, name, tag] = /^([^:@]*)(?::([^@]*))?/.exec(last) ?? [];
  return { name, version: tag || version };
}

/** `exactly`: the spec can mean no other chart. `perhaps`: it does not say which version, or its URL names none. */
export function matchOf(chart: HelmChart, { name, version }: ChartId): "exactly" | "perhaps" | "no" {
  const wanted = wantedBy(chart);
  if (wanted.file !== undefined) {
    if (wanted.file === `${name}-${version}.tgz`) return "exactly";
    const named = /-(v?\d+\.\d+\.\d+.*)\.tgz$/.exec(wanted.file)?.[1];
    return named === undefined || bare(named) === bare(version) ? "perhaps" : "no";
  }
  if (wanted.name !== name) return "no";
  if (!wanted.version) return "perhaps";
  if (bare(wanted.version) === bare(version)) return "exactly";
  const isRange = !valid(bare(wanted.version));
  // Helm takes a comma for "and", and a version without its + part for any build of it.
  const fits = satisfies(version, wanted.version.replaceAll(",", " "), { loose: true });
  return fits && (isRange || !wanted.version.includes("+")) ? "perhaps" : "no";
}

export function chartIdOf({ chart }: Release): ChartId {
  return { name: chart?.metadata?.name ?? "", version: chart?.metadata?.version ?? "" };
}

/** Helm drops one that is turned off from the metadata, and one that is not declared shows only in what it rendered. */
export function subchartsOf({ chart, manifest, hooks }: Release): string[] {
  const locked = getIn(chart, ["lock", "dependencies"]);
  const sources = [manifest ?? "", ...(hooks ?? []).map((hook) => `# Source: ${String(hook.path)}`)].join("\n");
  const requirements = chart?.files?.find(({ name }) => name === "requirements.yaml")?.data ?? "";
  return unique([
    ...[...(chart?.metadata?.dependencies ?? []), ...(Array.isArray(locked) ? locked : [])].map((one) =>
      String(getIn(one, ["name"])),
    ),
    ...[...sources.matchAll(/^# Source: [^/\n]+\/charts\/([^/\n]+)\//gm)].map(([, name = ""]) => name),
    ...[...fromBase64(requirements).matchAll(/^[ -]*name: *["']?([\w.-]+)/gm)].map(([, name = ""]) => name),
  ]);
}

export function filesOf({ chart }: Release): Files {
  const stored = [...(chart?.templates ?? []), ...(chart?.files ?? [])];
  return new Map([
    ["Chart.yaml", Buffer.from(toYaml(chart?.metadata ?? {}))],
    ["values.yaml", Buffer.from(toYaml(chart?.values ?? {}))],
    ...(chart?.schema ? [["values.schema.json", Buffer.from(chart.schema, "base64")] as const] : []),
    ...stored.map(({ name, data }) => [name, Buffer.from(data ?? "", "base64")] as const),
  ]);
}
