import { formatBytes } from "@/lib/kube/text";
import { MAX_LOG_BYTES, MAX_LOG_LINES } from "./source";

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const LINE_FEED = 0x0a;

/** Splits a byte stream into lines, and yields those of each chunk together. */
export async function* lineBatches(chunks: Chunks): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let partial = "";
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    if (lines.length > 0) yield lines;
  }
  if (partial) yield [partial];
}

/** The lines of a finished log. Of one that is too long it keeps the end, where the error is, and no half line. */
export async function* logEndOf(
  chunks: Chunks,
  limit = MAX_LOG_BYTES,
  maxLines = MAX_LOG_LINES,
): AsyncGenerator<string[]> {
  const kept: Uint8Array[] = [];
  let [size, total] = [0, 0];
  for await (const chunk of chunks) {
    kept.push(chunk);
    size += chunk.length;
    total += chunk.length;
    while (size - (kept[0]?.length ?? 0) >= limit) size -= kept.shift()?.length ?? 0;
  }
  const end = Buffer.concat(kept).subarray(-limit);
  const tooEarly = lineFeedBefore(end, maxLines);
  if (tooEarly === -1 && total <= limit) return yield* lineBatches(kept);
  const shown = tooEarly === -1 ? formatBytes(limit) : `${maxLines.toLocaleString("en")} lines`;
  yield [`[Refloat shows only the last ${shown} of this log's ${formatBytes(total)}.]`];
  const cut = tooEarly === -1 ? end.indexOf(LINE_FEED) : tooEarly;
  if (cut !== -1) yield* lineBatches([end.subarray(cut + 1)]);
}

/** Where the line before the last `count` ends; -1 if there is none. */
function lineFeedBefore(log: Buffer, count: number): number {
  if (count >= log.length) return -1;
  let at = log.length - 1;
  for (let line = 0; line < count && at !== -1; line++) at = at > 0 ? log.lastIndexOf(LINE_FEED, at - 1) : -1;
  return at;
}

/** The lines of a running log, up to the limit on lines. The API server holds it to the one on bytes. */
export async function* logStartOf(chunks: Chunks, maxLines = MAX_LOG_LINES): AsyncGenerator<string[]> {
  let left = maxLines;
  for await (const lines of lineBatches(chunks)) {
    if (lines.length > left)
      return yield [
        ...lines.slice(0, left),
        `[Refloat follows only the first ${maxLines.toLocaleString("en")} lines.]`,
      ];
    left -= lines.length;
    yield lines;
  }
}
