import { Failure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { decodeText, normalizeText } from "@/lib/yaml/decode";

const MAX_TEXT_BYTES = 4 * 2 ** 20;
/** Its base64 must fit a 1 MiB ConfigMap. */
const MAX_ARCHIVE_BYTES = (2 ** 20 * 3) / 4;
/** Its base64 must fit a request, beside the change itself. */
const MAX_REHEARSED_BYTES = 6 * 2 ** 20;

async function bytesOf(file: File, limit: number, cure?: string): Promise<Uint8Array> {
  if (file.size > limit)
    throw new Failure("invalid", `${file.name} is over the limit of ${formatBytes(limit)}.`, { cure });
  return new Uint8Array(await file.arrayBuffer());
}

function base64Of(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export async function readTextFile(file: File): Promise<string> {
  return normalizeText(decodeText(await bytesOf(file, MAX_TEXT_BYTES)));
}

/** A chart archive as `chartContent`. */
export async function readArchiveFile(file: File): Promise<string> {
  const bytes = await bytesOf(
    file,
    MAX_ARCHIVE_BYTES,
    "Serve so large a chart from a repository, or from the server's static folder.",
  );
  return base64Of(bytes);
}

export async function readRehearsalChart(file: File): Promise<string> {
  return base64Of(await bytesOf(file, MAX_REHEARSED_BYTES, "Give so large a chart to refloat apply, with --chart."));
}
