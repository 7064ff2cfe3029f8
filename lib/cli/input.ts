import { Failure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { createReadStream } from "node:fs";

export const STDIN = "-";

/** Reads a file, or standard input for `-`, and stops as soon as it passes the limit. */
export async function readInput(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (path === STDIN ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes)
      throw new Failure(
        "invalid",
        `${path === STDIN ? "The input" : path} is over the limit of ${formatBytes(maxBytes)}.`,
      );
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
