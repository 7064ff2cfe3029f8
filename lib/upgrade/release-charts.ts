import { type ChartArchive, readChartArchive } from "@/lib/helm/archive";
import { Failure, isFailure, messageOf } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import { formatBytes } from "@/lib/kube/text";
import type { HelmChartSpec } from "@/lib/kube/types";
import { parseVersion, type Version } from "@/lib/kube/version";
import { MAX_ARCHIVE_BYTES } from "@/lib/rehearsal/repository";
import { decodeText } from "@/lib/yaml/decode";
import { parseYaml } from "@/lib/yaml/parse";
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { readImagesTarball } from "./images-tarball";

/** Reads the charts of a release of k3s or RKE2, from wherever the user has them. */

export interface NewChart {
  /** Absent where only the manifest was given, and names an archive. */
  archive?: Buffer;
  /** Of the release's own HelmChart, without `chartContent`. Absent where only the archive was given. */
  spec?: HelmChartSpec;
}

export interface ReleaseCharts {
  /** By the name of the HelmChart. */
  charts: Map<string, NewChart>;
  /** Those that the tarballs hold. */
  images: string[];
  /** Only a tarball tells. */
  version?: Version;
}

export const CHART_FILES = /\.(ya?ml|tgz|tar|tar\.gz|tar\.zst|tzst)$/i;
const MAX_FILES = 500;
const MAX_DEPTH = 3;

interface Packed extends Omit<ChartArchive, "files"> {
  file: string;
  archive: Buffer;
}

async function filesIn(path: string, depth = 0): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return depth === 0 || CHART_FILES.test(path) ? [path] : [];
  const files: string[] = [];
  for (const name of depth < MAX_DEPTH ? (await readdir(path)).sort() : []) {
    if (!name.startsWith(".")) files.push(...(await filesIn(join(path, name), depth + 1)));
    if (files.length > MAX_FILES)
      throw new Failure("invalid", `${path} holds more than ${MAX_FILES} files.`, {
        cure: "Give only the charts of one release.",
      });
  }
  return files;
}

async function readWithin(path: string): Promise<Buffer> {
  if ((await stat(path)).size <= MAX_ARCHIVE_BYTES) return readFile(path);
  throw new Failure("invalid", `${basename(path)} is over the limit of ${formatBytes(MAX_ARCHIVE_BYTES)} for a chart.`);
}

/** Other files may lie beside them, and k3s's own hold placeholders that are no YAML. */
function helmChartsIn(file: string, bytes: Buffer): [string, NewChart][] {
  const text = decodeText(bytes);
  if (!/\bkind"?: *["']?HelmChart\b/.test(text)) return [];
  const { documents, problem } = parseYaml(text);
  if (problem) throw new Failure("invalid", `${file} does not parse, at line ${problem.line}: ${problem.message}.`);
  return documents.flatMap(({ value }): [string, NewChart][] => {
    const spec = getIn(value, ["spec"]);
    if (getIn(value, ["kind"]) !== "HelmChart" || !isMap(spec)) return [];
    const { chartContent, ...rest } = spec;
    const archive = typeof chartContent === "string" ? Buffer.from(chartContent, "base64") : undefined;
    if (archive) readChartArchive(archive, `the chartContent of ${file}`, `The chartContent of ${file}`);
    return [[String(getIn(value, ["metadata", "name"])), { archive, spec: rest }]];
  });
}

/** A server keeps the archives of earlier releases, so the one that the manifest names counts, or else the newest. */
function withArchives(charts: Map<string, NewChart>, packed: Packed[]): Map<string, NewChart> {
  const oldestFirst = packed.toSorted((a, b) => a.version.localeCompare(b.version, "en", { numeric: true }));
  const named = [...charts].map(([name, { archive, spec }]): [string, NewChart] => {
    const isNamed = ({ file, ...id }: Packed): boolean =>
      [file, `${id.name}-${id.version}.tgz`].includes(basename(String(spec?.chart)));
    return [name, { spec, archive: archive ?? packed.find(isNamed)?.archive }];
  });
  return new Map([...oldestFirst.map(({ name, archive }): [string, NewChart] => [name, { archive }]), ...named]);
}

async function readAll(path: string, signal?: AbortSignal): Promise<ReleaseCharts> {
  const release: ReleaseCharts = { charts: new Map(), images: [] };
  const packed: Packed[] = [];
  const addManifest = (file: string, bytes: Buffer): void =>
    helmChartsIn(file, bytes).forEach(([name, chart]) => release.charts.set(name, chart));
  for (const one of await filesIn(path)) {
    const file = basename(one);
    if (/\.ya?ml$/i.test(file)) addManifest(file, await readWithin(one));
    else if (/\.tgz$/i.test(file)) {
      const archive = await readWithin(one);
      const { name, version } = readChartArchive(archive, file);
      packed.push({ name, version, file, archive });
    } else if (CHART_FILES.test(file)) {
      const { images, runtimeTag, manifests } = await readImagesTarball(one, signal);
      release.images.push(...images);
      release.version ??= parseVersion(runtimeTag);
      if (runtimeTag) for (const [name, bytes] of manifests) addManifest(name, bytes);
    }
  }
  return { ...release, charts: withArchives(release.charts, packed) };
}

/** `path` is a file or a folder of them: HelmChart manifests, chart archives and images tarballs. `label` names it. */
export async function readReleaseCharts(path: string, label = path, signal?: AbortSignal): Promise<ReleaseCharts> {
  const release = await readAll(path, signal).catch((error: unknown) => {
    if (isFailure(error) || !(error as NodeJS.ErrnoException).syscall) throw error;
    throw new Failure("not-found", `Cannot read the charts. ${messageOf(error)}.`);
  });
  if (release.charts.size > 0) return release;
  throw new Failure("invalid", `${label} holds no HelmChart manifest, chart archive (.tgz) or rke2-runtime image.`, {
    cure:
      release.images.length > 0
        ? "RKE2's charts are in rke2-images and rke2-images-core. The images tarball of k3s has none."
        : undefined,
  });
}
