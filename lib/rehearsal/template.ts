import { type ChartArchive, writeChartArchive } from "@/lib/helm/archive";
import type { NamespacedName } from "@/lib/kube/refs";
import type { JsonMap } from "@/lib/kube/types";
import { formatVersion, type Version } from "@/lib/kube/version";
import { toYaml } from "@/lib/yaml/write";
import type { Helm } from "./helm";
import { checkSchemasOnThread } from "./schemas";

/** Renders a chart with no cluster: `lookup` finds nothing, and no object is tried. */

export type Rendered = { manifest: string; error?: undefined } | { manifest?: undefined; error: string };
export type Renderer = (values: JsonMap) => Promise<Rendered>;

export interface Surroundings {
  release: NamespacedName;
  version: Version;
  /** Besides Helm's own: `GROUP/VERSION` and `GROUP/VERSION/KIND`. */
  apiVersions: readonly string[];
}

/** The manifest has the hooks too. The same values are rendered once. */
export async function rendererOf(helm: Helm, chart: ChartArchive, around: Surroundings): Promise<Renderer> {
  const archive = await helm.write(`${crypto.randomUUID()}.tgz`, writeChartArchive(chart));
  const args = [
    ...["template", "--is-upgrade", "--skip-tests", "--skip-schema-validation", "--values=-"],
    `--kube-version=${formatVersion(around.version)}`,
    ...around.apiVersions.filter((one) => /^[\w./-]+$/.test(one)).map((one) => `--api-versions=${one}`),
    ...[`--namespace=${around.release.namespace}`, "--", around.release.name, archive],
  ];
  const render = async (values: JsonMap, stdin: string): Promise<Rendered> => {
    const [violation] = (await checkSchemasOnThread(chart.files, values)).errors;
    if (violation) return { error: violation.message };
    const { stdout, error } = await helm.run(args, { stdin });
    return error ? { error: error.replace(/\s+Use --debug flag .*$/, "") } : { manifest: stdout };
  };
  const known = new Map<string, Promise<Rendered>>();
  return (values) => {
    const stdin = toYaml(values);
    const rendered = known.get(stdin) ?? render(values, stdin);
    known.set(stdin, rendered);
    return rendered;
  };
}
