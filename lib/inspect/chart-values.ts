import { readChartContent } from "@/lib/helm/archive";
import { type Layer, layersOf } from "@/lib/helm/layers";
import { fromBase64 } from "@/lib/helm/record";
import { referencesOf } from "@/lib/helm/references";
import { revisionsOf } from "@/lib/helm/revisions";
import { valueUseOf, valueUseOfArchive } from "@/lib/helm/value-use";
import { parseValues } from "@/lib/helm/values";
import { isPresent } from "@/lib/kube/collections";
import { ignoring, isFailure } from "@/lib/kube/failure";
import { threaded } from "@/lib/kube/threaded";
import type { HelmChart, HelmChartConfig } from "@/lib/kube/types";
import type { KnownChart } from "@/lib/manifest/values-check";
import type { Inspector } from "./inspector";

export interface ChartDefaults extends KnownChart {
  /** For people: `web 1.0.0, from revision 3`. */
  origin: string;
  version?: string;
}

export const unreadable = ignoring("forbidden", "unavailable", "not-found", "invalid");

export const defaultsInArchive = threaded("Reading the chart", (content: string): ChartDefaults | undefined => {
  try {
    const { name, version, files } = readChartContent(content);
    const values = parseValues(files.get("values.yaml")?.toString() ?? "").values ?? {};
    return {
      origin: `${name} ${version}, from chartContent`,
      values,
      use: valueUseOfArchive(files, values),
      schema: files.get("values.schema.json")?.toString(),
    };
  } catch (error) {
    if (isFailure(error, "invalid")) return undefined;
    throw error;
  }
});

const valueUseOnThread = threaded("Reading the templates", valueUseOf);

/** From the newest release, or else the inline archive. `chart` must be whole. */
export async function chartDefaultsOf(
  inspector: Inspector,
  chart: HelmChart,
  { preferArchive = false } = {},
): Promise<ChartDefaults | undefined> {
  const content = chart.spec?.chartContent;
  const [newest] = preferArchive ? [] : revisionsOf(inspector.source.state, chart);
  const release = newest && (await inspector.evidence.releases.read(newest).catch(unreadable));
  if (!release) return content ? defaultsInArchive(content) : undefined;
  const { metadata, values, schema } = release.chart ?? {};
  return {
    origin: `${metadata?.name} ${metadata?.version}, from revision ${newest.number}`,
    version: metadata?.version ?? undefined,
    values: values ?? {},
    schema: schema ? fromBase64(schema) : undefined,
    use: await valueUseOnThread(release),
    applied: release.config ?? {},
  };
}

export interface SecretValues {
  bySecret: Map<HelmChart | HelmChartConfig, Layer[]>;
  /** The Secrets that could not be read. */
  unread: string[];
}

/** Every layer, those in Secrets included. */
export async function allLayersOf(
  inspector: Inspector,
  chart: HelmChart,
  config?: HelmChartConfig,
): Promise<{ layers: Layer[]; unread: string[] }> {
  const { bySecret, unread } = await secretValuesOf(inspector, chart, config);
  return { layers: layersOf(chart, config, (owner) => bySecret.get(owner) ?? []), unread };
}

export async function secretValuesOf(
  { source }: Inspector,
  chart: HelmChart,
  config?: HelmChartConfig,
): Promise<SecretValues> {
  const unread: string[] = [];
  const bySecret = new Map<HelmChart | HelmChartConfig, Layer[]>();
  for (const owner of [chart, config].filter(isPresent)) {
    const references = referencesOf(owner).filter(({ field }) => field === "valuesSecrets");
    const layers = references.map(async (reference) => {
      const secret = await source.get("Secret", reference).catch(unreadable);
      return reference.keys.flatMap((key): Layer[] => {
        const stored = secret?.data?.[key];
        const values = stored === undefined || !source.client ? undefined : parseValues(fromBase64(stored)).values;
        if (!values) unread.push(`${reference.name} (${key})`);
        return values ? [{ name: `${owner.kind} Secret ${reference.name}`, values, isSecret: true }] : [];
      });
    });
    bySecret.set(owner, (await Promise.all(layers)).flat());
  }
  return { bySecret, unread };
}
