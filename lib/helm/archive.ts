import { Failure, messageOf } from "@/lib/kube/failure";
import { isMap } from "@/lib/kube/json";
import type { Facts } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";
import { archiveContentsOf } from "./contents";
import { type Files, readTarGz, writeTarGz } from "./tar";

/** Helm refuses a chart that unpacks to more than this. */
const MAX_CHART_BYTES = 100 * 2 ** 20;
/** `chartContent` is copied, as base64, into a ConfigMap. */
export const MAX_CHART_CONTENT_BYTES = 2 ** 20;

export interface ChartArchive {
  name: string;
  version: string;
  /** Paths are relative to the chart's own folder. */
  files: Files;
}

/** Opens `spec.chartContent`. Throws a Failure that says what it is instead. */
export function readChartContent(content: string): ChartArchive {
  const base64 = content.replace(/[\r\n]/g, "");
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(base64)) throw new Failure("invalid", "chartContent is not base64.");
  return readChartArchive(Buffer.from(base64, "base64"), "chartContent", "chartContent, once decoded,");
}

/** Opens a .tgz. `place` and `what` name it in an error, within a sentence and at its start. */
export function readChartArchive(archive: Uint8Array, place: string, what = place): ChartArchive {
  const packed = readTarGz(archive, MAX_CHART_BYTES, what);
  const files: Files = new Map([...packed].map(([path, body]) => [path.slice(path.indexOf("/") + 1), body]));
  const chartFile = [...packed].find(([path]) => /^[^/]+\/Chart\.yaml$/.test(path))?.[1];
  if (!chartFile) throw new Failure("invalid", `The archive in ${place} has no Chart.yaml in its top folder.`);

  const document = parseYaml(chartFile.toString()).documents[0];
  if (!document || !isMap(document.value) || !document.value.name) {
    throw new Failure("invalid", `The Chart.yaml in ${place} does not parse, or gives no name.`);
  }
  return { name: String(document.value.name), version: String(document.value.version ?? ""), files };
}

/** What the checks need to know of `spec.chartContent`, so that the archive itself need not be kept. */
export function archiveFactsOf(content: string): Facts["archive"] {
  const encodedBytes = content.length;
  if (encodedBytes > MAX_CHART_CONTENT_BYTES) return { encodedBytes };
  try {
    return { encodedBytes, contents: structuredClone(archiveContentsOf(readChartContent(content))) };
  } catch (failure) {
    return { encodedBytes, error: messageOf(failure) };
  }
}

export function writeChartArchive({ name, files }: Omit<ChartArchive, "version">): Buffer {
  const folder = name.replace(/[^\w-]/g, "_");
  return writeTarGz(new Map([...files].map(([path, body]) => [`${folder}/${path}`, body])));
}

export function writeChartContent(archive: ChartArchive): string {
  return writeChartArchive(archive).toString("base64");
}
