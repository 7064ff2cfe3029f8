import { gunzipSync, gzipSync } from "node:zlib";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { Failure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";

/** Paths to contents. Regular files only: links and devices are never followed or kept. */
export type Files = Map<string, Buffer>;

const BLOCK = 512;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** `what` names the input in an error, as in "The snapshot". */
export function gunzipWithin(bytes: Uint8Array, maxBytes: number, what: string): Buffer {
  if (!isGzip(bytes)) throw new Failure("invalid", `${what} is not a gzip archive.`);
  try {
    return gunzipSync(bytes, { maxOutputLength: maxBytes });
  } catch (error) {
    const isTooLarge = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
    const reason = isTooLarge
      ? `unpacks to more than the limit of ${formatBytes(maxBytes)}`
      : "is truncated or damaged";
    throw new Failure("invalid", `${what} ${reason}.`);
  }
}

/** Unpacks a .tar.gz in memory. */
export function readTarGz(bytes: Uint8Array, maxBytes: number, what: string): Files {
  const tar = gunzipWithin(bytes, maxBytes, what);
  const files: Files = new Map();
  let longPath: string | undefined;
  for (let offset = 0; offset < tar.length;) {
    const header = offset + BLOCK <= tar.length ? headerAt(tar, offset) : undefined;
    if (header?.nullBlock) break;
    const end = offset + BLOCK + (header?.size ?? 0);
    if (!header?.cksumValid || end > tar.length || end <= offset) {
      throw new Failure(
        "invalid",
        `${what} ${offset === 0 && !header?.cksumValid ? "is gzip, but not a tar archive" : "is truncated or damaged"}.`,
      );
    }
    const body = tar.subarray(offset + BLOCK, end);
    offset = Math.ceil(end / BLOCK) * BLOCK;
    if (header.type === "ExtendedHeader") longPath = Pax.parse(body.toString()).path;
    else if (header.type === "NextFileHasLongPath") longPath = body.toString().replace(/\0.*/s, "");
    else {
      const path = safePath(longPath ?? header.path ?? "", what);
      if (header.type === "File" || header.type === "OldFile") files.set(path, body);
      longPath = undefined;
    }
  }
  return files;
}

function headerAt(tar: Buffer, offset: number): Header | undefined {
  try {
    return new Header(tar, offset);
  } catch {
    return undefined;
  }
}

function safePath(path: string, what: string): string {
  const parts = path.split(/[/\\]/);
  if (/^([/\\]|[A-Za-z]:)/.test(path) || parts.includes("..")) {
    throw new Failure("invalid", `${what} holds a path that leaves the archive: ${path}`);
  }
  return parts.filter((part) => part !== "" && part !== ".").join("/");
}

export function writeTarGz(files: Files, mtime = new Date(0)): Buffer {
  const blocks = [...files].flatMap(([path, body]) => {
    const header = Buffer.alloc(BLOCK);
    const needsPax = new Header({ path, size: body.length, mode: 0o644, type: "File", mtime }).encode(header);
    const padding = Buffer.alloc((BLOCK - (body.length % BLOCK)) % BLOCK);
    return [...(needsPax ? [new Pax({ path }).encode()] : []), header, body, padding];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]));
}
