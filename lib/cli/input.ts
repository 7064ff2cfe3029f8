import { Failure, messageOf } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { createReadStream } from "node:fs";

export const STDIN = "-";

const READ_FAILURES: Record<string, string> = {
  ENOENT: "There is no such file or folder.",
  ENOTDIR: "There is no such file or folder.",
  EACCES: "You may not read it.",
};

export function labelOf(path: string): string {
  return path === STDIN ? "<stdin>" : path;
}

export function reasonOf(error: unknown): string {
  return READ_FAILURES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
}

/** Reads a file, or standard input for `-`, and stops as soon as it passes the limit. */
export async function readInput(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (path === STDIN ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw new Failure("invalid", `It is over the limit of ${formatBytes(maxBytes)}.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** For a command that cannot go on without it. */
export function requireInput(path: string, maxBytes: number): Promise<Buffer> {
  return readInput(path, maxBytes).catch((error: unknown) => {
    throw new Failure("not-found", `Cannot read ${labelOf(path)}. ${reasonOf(error)}`);
  });
}
