import type { Source } from "@/lib/cluster/source";
import { type ChartArchive, readChartArchive, readChartContent, writeChartArchive } from "@/lib/helm/archive";
import { isFetchable } from "@/lib/helm/fetchable";
import type { Release } from "@/lib/helm/record";
import { sourceTypeOf } from "@/lib/helm/source";
import { Failure, isFailure } from "@/lib/kube/failure";
import { formatBytes, listOf } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import type { Helm } from "./helm";
import { MAX_ARCHIVE_BYTES, Repository } from "./repository";
import type { HelmError } from "./run";
import { chartIdOf, filesOf, matchOf, subchartsOf } from "./stored-chart";

/** Finds the chart that a Job would install, from the surest source to the least sure. */

export interface ChartFile extends ChartArchive {
  archive: Buffer;
  /** For people: `revision 3`. */
  origin: string;
  isFromRecord?: boolean;
  /** Why the Job might get another chart than this. */
  caveat?: string;
}

export interface ChartSources {
  cluster: Pick<Source, "get" | "client">;
  /** A .tgz that the user gave. */
  given?: Buffer;
  mayFetch: boolean;
  /** The release's revisions, newest first. */
  stored: { number: number; read(): Promise<Release | undefined> }[];
  /** Whether the change leaves `repo`, `chart` and `version` as they are. */
  isSameSource: boolean;
}

const STATIC = /^https:\/\/%\{KUBERNETES_API\}%(\/static(?:\/[\w+-][\w.+-]*)+)$/;

/** Nothing but the right .tgz is lacking. */
export function chartMissing(message: string): Failure {
  return Object.assign(new Failure("not-found", message), { isChartMissing: true });
}

export function isChartMissing(failure: Failure): boolean {
  return "isChartMissing" in failure;
}

function opened(archive: Buffer, origin: string, what: string): ChartFile {
  return { ...readChartArchive(archive, what.replace(/^The/, "the"), what), archive, origin };
}

function fromUser(chart: HelmChart, archive: Buffer): ChartFile {
  const file = opened(archive, "the archive that you gave", "The file");
  if (matchOf(chart, file) !== "no") return file;
  const wanted = [
    chart.spec?.chart
      ?.replace(/[?#].*/, "")
      .split("/")
      .at(-1),
    chart.spec?.version,
  ]
    .join(" ")
    .trim();
  throw chartMissing(`The archive holds ${file.name} ${file.version}, but the HelmChart asks for ${wanted}.`);
}

/** k3s serves its static folder on the API server's own port. */
async function fromStaticFolder(chart: HelmChart, { client }: ChartSources["cluster"]): Promise<ChartFile | undefined> {
  const path = STATIC.exec(chart.spec?.chart ?? "")?.[1];
  if (!path || !client) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of client.stream({ path, accept: "*/*" })) {
    if ((size += chunk.length) > MAX_ARCHIVE_BYTES)
      throw new Failure("unavailable", `${path} is over the limit of ${formatBytes(MAX_ARCHIVE_BYTES)}.`);
    chunks.push(chunk);
  }
  return opened(Buffer.concat(chunks), "the server's static folder", path);
}

async function fromRecord(chart: HelmChart, { stored, isSameSource }: ChartSources): Promise<ChartFile | undefined> {
  for (const { number, read } of stored) {
    const release = await read();
    const id = release && chartIdOf(release);
    const match = id && matchOf(chart, id);
    // A source that names no version can only be taken to mean what it last meant.
    if (!release || !id || !(match === "exactly" || (match === "perhaps" && isSameSource))) continue;
    const subcharts = subchartsOf(release);
    if (subcharts.length > 0)
      throw new Failure("unavailable", `The release's record lacks the chart's subcharts (${listOf(subcharts)}).`);
    const files = filesOf(release);
    return {
      ...id,
      files,
      archive: writeChartArchive({ ...id, files }),
      origin: `the record of revision ${number}`,
      isFromRecord: true,
      caveat:
        match === "perhaps"
          ? `The HelmChart pins no one version, so the Job may fetch a newer chart than ${id.version}, which was rehearsed.`
          : undefined,
    };
  }
  return undefined;
}

async function fromRepository(
  helm: Helm,
  chart: HelmChart,
  { cluster }: ChartSources,
): Promise<ChartFile | { error: HelmError }> {
  const pulled = await (await Repository.open(helm, chart, cluster)).pull();
  return "missing" in pulled
    ? { error: { message: pulled.missing, failsRelease: false, isWhileFetching: true } }
    : opened(pulled, sourceTypeOf(chart) === "oci" ? "its registry" : "its repository", "The download");
}

/** Gives an error where the Job itself would find no chart. Throws a Failure where only Refloat finds none. */
export async function findChart(
  helm: Helm,
  chart: HelmChart,
  sources: ChartSources,
): Promise<ChartFile | { error: HelmError }> {
  const content = chart.spec?.chartContent;
  if (content) return { ...readChartContent(content), archive: Buffer.from(content, "base64"), origin: "chartContent" };
  try {
    if (sources.given) return fromUser(chart, sources.given);
  } catch (error) {
    throw isFailure(error, "invalid") ? chartMissing(error.message) : error;
  }

  const reasons: string[] = [];
  const noting = (error: unknown): undefined => {
    if (!isFailure(error, "unavailable", "not-found", "forbidden", "invalid")) throw error;
    return void reasons.push(error.message.replace(/\.?$/, "."));
  };
  const served = await fromStaticFolder(chart, sources.cluster).catch((error: unknown) =>
    noting(
      isFailure(error, "not-found") ? new Failure("not-found", "The server's static folder did not have it.") : error,
    ),
  );
  if (served) return served;
  const stored = await fromRecord(chart, sources).catch(noting);
  if (stored && !stored.caveat) return stored;
  const fetched =
    sources.mayFetch && isFetchable(chart) ? await fromRepository(helm, chart, sources).catch(noting) : undefined;
  const found = fetched ?? stored;
  if (found) return found;
  throw chartMissing(reasons.join(" ") || "The cluster holds no copy of this version of the chart.");
}
