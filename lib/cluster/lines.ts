/** Splits a byte stream into lines, and yields those of each chunk together. */
export async function* lineBatches(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<string[]> {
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
