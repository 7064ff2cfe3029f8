import { formatBytes } from "@/lib/kube/text";
import { MAX_LOG_BYTES } from "./source";

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Splits a byte stream into lines, and yields those of each chunk together. */
export async function* lineBatches(chunks: Chunks): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let partial = "";
  for await (const chunk of chunks) {
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [partial + first, ...rest];
    partial = lines.pop() ?? "";
    if (lines.length > 0) yield lines;
  }
  if (partial) yield [partial];
}

/** The lines of a finished log. Of one that is too long it keeps the end, where the error is, and no half line. */
export async function* logEndOf(chunks: Chunks, limit = MAX_LOG_BYTES): AsyncGenerator<string[]> {
  const kept: Uint8Array[] = [];
  let [size, total] = [0, 0];
  for await (const chunk of chunks) {
    kept.push(chunk);
    size += chunk.length;
    total += chunk.length;
    while (size - (kept[0]?.length ?? 0) >= limit) size -= kept.shift()?.length ?? 0;
  }
  if (total <= limit) return yield* lineBatches(kept);
  const end = Buffer.concat(kept).subarray(-limit);
  yield [`[Refloat shows only the last ${formatBytes(limit)} of this log's ${formatBytes(total)}.]`];
  if (end.includes("\n")) yield* lineBatches([end.subarray(end.indexOf("\n") + 1)]);
}
