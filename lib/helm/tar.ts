import { constants, gunzipSync, gzipSync } from "node:zlib";
import { Header } from "tar/header";
import { Parser } from "tar/parse";
import { Pax } from "tar/pax";
import { Failure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";

/** Paths to contents. Regular files only: links and devices are never followed or kept. */
export type Files = Map<string, Buffer>;

const BLOCK = 512;
const MAX_CHUNK_BYTES = 8 * 2 ** 20;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** `what` names the input in an error, as in "The snapshot". */
export function gunzipWithin(bytes: Uint8Array, maxBytes: number, what: string): Buffer {
  if (!isGzip(bytes)) throw new Failure("invalid", `${what} is not a gzip archive.`);
  try {
    // A gzip ends with the length of its content. Unpacking into one piece of that size saves joining many.
    const stated = bytes.length > 4 ? Buffer.from(bytes.subarray(-4)).readUInt32LE() : 0;
    const chunkSize = Math.max(constants.Z_DEFAULT_CHUNK, Math.min(stated + 1, MAX_CHUNK_BYTES));
    return gunzipSync(bytes, { maxOutputLength: maxBytes, chunkSize });
  } catch (error) {
    const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
    const reason = isTooLarge
      ? `unpacks to more than the limit of ${formatBytes(maxBytes)}`
      : "is truncated or damaged";
    throw new Failure("invalid", `${what} ${reason}.`);
  }
}

export function isTar(start: Buffer): boolean {
  try {
    return new Header(start, 0).cksumValid;
  } catch {
    return false;
  }
}

/** Shows `onFile` each regular file of an uncompressed tar, and pours its bytes into the function that it returns. */
export function scanTar(
  chunks: Iterable<Buffer>,
  what: string,
  onFile: (path: string, size: number) => (chunk: Buffer) => void,
): void {
  const damaged = new Failure("invalid", `${what} is truncated or damaged.`);
  let [length, hasEnded] = [0, false];
  const parser = new Parser({
    zstd: false,
    onwarn() {
      throw damaged;
    },
    onReadEntry(entry) {
      const path = safePath(entry.path, what);
      if (entry.type === "File" || entry.type === "OldFile") entry.on("data", onFile(path, entry.size));
      entry.resume();
    },
  }).on("eof", () => (hasEnded = true));
  for (const chunk of chunks) {
    length += chunk.length;
    // The parser would hoard what follows the end.
    if (!hasEnded) parser.write(chunk);
  }
  parser.end();
  if (!hasEnded && length % BLOCK !== 0) throw damaged;
}

/** Unpacks a .tar.gz in memory. */
export function readTarGz(bytes: Uint8Array, maxBytes: number, what: string): Files {
  const tar = gunzipWithin(bytes, maxBytes, what);
  const files: Files = new Map();
  if (!tar.some(Boolean)) return files;
  if (!isTar(tar)) throw new Failure("invalid", `${what} is gzip, but not a tar archive.`);
  scanTar([tar], what, (path) => {
    files.set(path, Buffer.alloc(0));
    // Given the archive in one piece, the parser gives each file in one.
    return (body) => files.set(path, body);
  });
  return files;
}

/** An archive's name for a file, made plain. */
export function safePath(path: string, what: string): string {
  const parts = path.split(/[/\\]/);
  if (/^([/\\]|[A-Za-z]:)/.test(path) || parts.includes("..")) {
    throw new Failure("invalid", `${what} holds a path that leaves the archive: ${path}`);
  }
  return parts.filter((part) => part !== "" && part !== ".").join("/");
}

export const TAR_END = Buffer.alloc(2 * BLOCK);

/** The blocks of one file. */
export function tarEntryOf(path: string, body: Buffer, mtime = new Date(0)): Buffer[] {
  const header = Buffer.alloc(BLOCK);
  const needsPax = new Header({ path, size: body.length, mode: 0o644, type: "File", mtime }).encode(header);
  const padding = Buffer.alloc((BLOCK - (body.length % BLOCK)) % BLOCK);
  return [...(needsPax ? [new Pax({ path }).encode()] : []), header, body, padding];
}

export function writeTarGz(files: Files): Buffer {
  return gzipSync(Buffer.concat([...[...files].flatMap(([path, body]) => tarEntryOf(path, body)), TAR_END]));
}
