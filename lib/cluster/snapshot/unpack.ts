import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import AdmZip from "adm-zip";
import { Gunzip } from "minizlib";
import { isGzip, isTar, safePath, scanTar } from "@/lib/helm/tar";
import { Failure, isFailure, messageOf } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { SNAPSHOT_LIMITS } from "./layout";
import { Spool } from "./spool";

/** Turns folders and archives, also nested ones, into files that are read when they are wanted. */

export interface Entry {
  /** For messages. */
  name: string;
  size: number;
  chunks(): Iterable<Buffer>;
  /** What the archives around it have used of the limits. */
  usage?: Usage;
  depth?: number;
}

/** Regular files by their paths. */
export type Tree = Map<string, Entry>;

interface Usage {
  bytes: number;
  files: number;
}

const START_BYTES = 4096;
const CHUNK_BYTES = 2 ** 20;
/** Deflate packs at most a thousandfold, so a slice unpacks to at most 16 MiB. */
const SLICE_BYTES = 2 ** 14;
const UNPACK_IT = { cure: "Unpack it, and open the folder." };

export function entryOf(name: string, bytes: Buffer): Entry {
  return { name, size: bytes.length, chunks: () => [bytes] };
}

export function assertWithin({ name, size }: Pick<Entry, "name" | "size">, limit: number, advice = {}): void {
  if (size > limit) throw new Failure("invalid", `${name} is over the limit of ${formatBytes(limit)}.`, advice);
}

export function bytesOf(entry: Entry, limit: number = SNAPSHOT_LIMITS.jsonBytes): Buffer {
  assertWithin(entry, limit);
  const bytes = Buffer.allocUnsafe(entry.size);
  let length = 0;
  for (const chunk of entry.chunks()) length += chunk.copy(bytes, length);
  return bytes.subarray(0, length);
}

/** Enough to tell a format by. */
export function startOf(entry: Entry): Buffer {
  let start = Buffer.alloc(0);
  for (const chunk of entry.chunks()) {
    start = Buffer.concat([start, chunk.subarray(0, START_BYTES - start.length)]);
    if (start.length === START_BYTES) break;
  }
  return start;
}

function onDisk<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const reason = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
    throw new Failure("not-found", `The snapshot ${path} ${reason}.`);
  }
}

function* chunksAt(path: string): Generator<Buffer> {
  const file = onDisk(path, () => openSync(path, "r"));
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = onDisk(path, () => readSync(file, chunk));
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

function fileAt(path: string): Entry {
  return { name: path, size: statSync(path).size, chunks: () => chunksAt(path) };
}

function count(usage: Usage, more: Partial<Usage>, name: string): void {
  usage.bytes += more.bytes ?? 0;
  usage.files += more.files ?? 0;
  const { unpackedBytes, files } = SNAPSHOT_LIMITS;
  if (usage.bytes > unpackedBytes)
    throw new Failure("invalid", `${name} unpacks to more than the limit of ${formatBytes(unpackedBytes)}.`, UNPACK_IT);
  if (usage.files > files)
    throw new Failure("invalid", `${name} holds more than the limit of ${files.toLocaleString("en")} files.`);
}

function folderAt(path: string): Tree {
  const root = join(realpathSync(path), sep);
  const tree: Tree = new Map();
  const usage = { bytes: 0, files: 0 };
  const folders = [""];
  for (const folder of folders) {
    for (const child of readdirSync(join(/* turbopackIgnore: true */ path, folder), { withFileTypes: true })) {
      count(usage, { files: 1 }, path);
      const file = join(/* turbopackIgnore: true */ path, folder, child.name);
      // A link could lead anywhere.
      const isSafeLink =
        child.isSymbolicLink() && existsSync(file) && realpathSync(file).startsWith(root) && statSync(file).isFile();
      if (child.isDirectory()) folders.push(`${folder}${child.name}/`);
      else if (child.isFile() || isSafeLink) tree.set(folder + child.name, fileAt(file));
    }
  }
  return tree;
}

function* gunzipped(entry: Entry): Generator<Buffer> {
  const ready: Buffer[] = [];
  const gunzip = new Gunzip({}).on("data", (chunk) => ready.push(chunk));
  gunzip.on("error", () => {
    throw new Failure("invalid", `${entry.name} is truncated or damaged.`);
  });
  for (const chunk of entry.chunks()) {
    for (let offset = 0; offset < chunk.length; offset += SLICE_BYTES) {
      gunzip.write(chunk.subarray(offset, offset + SLICE_BYTES));
      yield* ready.splice(0);
    }
  }
  gunzip.end();
  yield* ready;
}

function inZip<Result>(name: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (isFailure(error)) throw error;
    throw new Failure("invalid", `${name} is truncated or damaged (${messageOf(error).replace("ADM-ZIP: ", "")}).`);
  }
}

function unzip(archive: Entry, usage: Usage): Tree {
  const zip = new AdmZip(bytesOf(archive, SNAPSHOT_LIMITS.archiveBytes), { noSort: true });
  count(usage, { files: zip.getEntryCount() }, archive.name);
  const tree: Tree = new Map();
  for (const file of zip.getEntries()) {
    const path = safePath(file.entryName, archive.name);
    // The library unpacks no more than the size that is stated here.
    const { size, encrypted } = file.header;
    count(usage, { bytes: size }, archive.name);
    if (encrypted) throw new Failure("invalid", `${archive.name} is encrypted.`, UNPACK_IT);
    if (file.isDirectory) continue;
    const name = `${path} in ${archive.name}`;
    const chunks = (): Buffer[] => {
      assertWithin({ name, size }, SNAPSHOT_LIMITS.archiveBytes, UNPACK_IT);
      return [inZip(name, () => file.getData())];
    };
    tree.set(path, { name, size, chunks });
  }
  return tree;
}

/** Leaves out what macOS adds to an archive or a folder. */
function withoutLitter(tree: Tree): Tree {
  return new Map([...tree].filter(([path]) => !/(^|\/)(__MACOSX\/|\._|\.DS_Store$)/.test(path)));
}

export class Unpacker {
  private readonly spool = new Spool();

  /** The files of a folder or an archive, or else the one file that this is. */
  open(path: string): Tree | Entry {
    return onDisk(path, () => {
      const stats = statSync(path);
      if (stats.isDirectory()) return withoutLitter(folderAt(path));
      // A pipe can be read only once.
      return this.unpack(stats.isFile() ? fileAt(path) : this.drain(path, chunksAt(path)));
    });
  }

  /** Goes by content, since an upload loses or changes a file's ending. */
  unpack(file: Entry): Tree | Entry {
    const start = startOf(file);
    const isZip = start.toString("latin1", 0, 4) === "PK\x03\x04";
    if (!isZip && !isGzip(start) && !isTar(start)) return file;
    const { name, usage = { bytes: 0, files: 0 }, depth = 0 } = file;
    if (depth >= SNAPSHOT_LIMITS.nesting)
      throw new Failure("invalid", `${name} is nested deeper than the limit of ${depth} archives.`, UNPACK_IT);
    assertWithin(file, isTar(start) ? SNAPSHOT_LIMITS.unpackedBytes : SNAPSHOT_LIMITS.archiveBytes, UNPACK_IT);
    const unpacked = isZip ? inZip(name, () => unzip(file, usage)) : this.stream(file, usage);
    const inner = (entry: Entry): Entry => ({ ...entry, usage, depth: depth + 1 });
    if (!(unpacked instanceof Map)) return this.unpack(inner(unpacked));
    return withoutLitter(new Map([...unpacked].map(([path, entry]) => [path, inner(entry)])));
  }

  close(): void {
    this.spool.close();
  }

  private stream(file: Entry, usage: Usage): Tree | Entry {
    const { name } = file;
    const isPacked = isGzip(startOf(file));
    const plain = isPacked ? { ...file, chunks: () => gunzipped(file) } : file;
    const counted = function* (): Generator<Buffer> {
      for (const chunk of plain.chunks()) {
        count(usage, { bytes: chunk.length }, name);
        yield chunk;
      }
    };
    if (!isTar(startOf(plain))) return this.drain(name, counted());
    const tree: Tree = new Map();
    const stated = { ...usage };
    scanTar(counted(), name, (path, size) => {
      // A header tells a file's size before any of it is unpacked.
      count(stated, { bytes: size }, name);
      count(usage, { files: 1 }, name);
      const [entry, append] = this.spooled(`${path} in ${name}`);
      tree.set(path, entry);
      return append;
    });
    return tree;
  }

  private drain(name: string, chunks: Iterable<Buffer>): Entry {
    const [entry, append] = this.spooled(name);
    for (const chunk of chunks) {
      assertWithin({ name: `What ${name} holds`, size: entry.size + chunk.length }, SNAPSHOT_LIMITS.jsonBytes);
      append(chunk);
    }
    return entry;
  }

  private spooled(name: string): [Entry, (chunk: Buffer) => void] {
    const pieces: (() => Buffer)[] = [];
    const entry: Entry = {
      name,
      size: 0,
      *chunks() {
        for (const piece of pieces) yield piece();
      },
    };
    const append = (chunk: Buffer): void => {
      entry.size += chunk.length;
      pieces.push(this.spool.keep(chunk));
    };
    return [entry, append];
  }
}
