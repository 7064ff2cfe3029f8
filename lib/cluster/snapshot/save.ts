import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { safePath, TAR_END, tarEntryOf } from "@/lib/helm/tar";
import { Failure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { SNAPSHOT_LIMITS } from "./layout";

/** Writes a snapshot's files as they come, and never one that Refloat would refuse to open. */

export type FileStream = AsyncIterable<[path: string, body: Buffer]> | Iterable<[path: string, body: Buffer]>;
type Limits = Record<"archiveBytes" | "unpackedBytes" | "files", number>;

const DISK_ERRORS: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "your disk quota is used up",
  EFBIG: "the file is larger than is allowed here",
  EACCES: "permission is denied",
  EROFS: "the file system is read-only",
};

function overLimit(limit: string, cure?: string): Failure {
  return new Failure("refused", `This snapshot would be over the limit of ${limit}, so Refloat could not open it.`, {
    cure,
  });
}

async function* withinLimits(files: FileStream, limits: Limits): AsyncGenerator<[string, Buffer]> {
  let [count, bytes] = [0, TAR_END.length];
  for await (const [path, body] of files) {
    for (const block of tarEntryOf(path, body)) bytes += block.length;
    if (++count > limits.files) throw overLimit(`${limits.files} files`);
    if (bytes > limits.unpackedBytes) throw overLimit(`${formatBytes(limits.unpackedBytes)} unpacked`);
    yield [path, body];
  }
}

/** The bytes of a .tar.gz. */
export async function* packed(files: FileStream, time: Date, limits: Limits = SNAPSHOT_LIMITS): AsyncGenerator<Buffer> {
  async function* tar(): AsyncGenerator<Buffer> {
    for await (const [path, body] of withinLimits(files, limits)) yield* tarEntryOf(path, body, time);
    yield TAR_END;
  }
  let bytes = 0;
  // Most of it is compressed already, so more effort gains little.
  const gzip = createGzip({ level: 1, chunkSize: 2 ** 18 });
  for await (const chunk of pipeline(Readable.from(tar(), { objectMode: false }), gzip, () => undefined)) {
    bytes += (chunk as Buffer).length;
    if (bytes > limits.archiveBytes)
      throw overLimit(formatBytes(limits.archiveBytes), "Save it as a folder: refloat snapshot FOLDER");
    yield chunk as Buffer;
  }
}

/** Checked before collecting too, so that a wrong path fails at once. */
export function assertFreePath(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !(stats.isDirectory() && readdirSync(path).length === 0)) {
    throw new Failure("invalid", `${path} exists already, and Refloat will not overwrite it.`);
  }
}

/**
 * Saves as a .tar.gz if the path says so, and else as a folder. What is unfinished has another name, and is removed
 * if this fails or the process exits.
 */
export async function saveSnapshot(files: FileStream, path: string, limits: Limits = SNAPSHOT_LIMITS): Promise<void> {
  assertFreePath(path);
  const isArchive = /\.(tar\.gz|tgz)$/i.test(path);
  // An empty folder that is there already may be a mount point, or the only place that can be written.
  const isIntoFolder = !isArchive && statSync(path, { throwIfNoEntry: false }) !== undefined;
  const draft = `${isIntoFolder ? join(path, "snapshot") : resolve(path)}.${process.pid}.partial`;
  let firstMade: string | undefined;
  const removeDraft = (): void => {
    rmSync(draft, { recursive: true, force: true, maxRetries: 3 });
    for (let folder = dirname(draft); firstMade && folder.startsWith(firstMade); folder = dirname(folder))
      if (readdirSync(folder).length === 0) rmSync(folder, { recursive: true });
  };
  process.once("exit", removeDraft);
  try {
    firstMade = mkdirSync(dirname(draft), { recursive: true });
    if (isArchive) await writeFile(draft, packed(files, new Date(), limits), { flag: "wx" });
    else await writeFolder(withinLimits(files, limits), draft);
    if (isIntoFolder) for (const name of readdirSync(draft)) renameSync(join(draft, name), join(path, name));
    else {
      assertFreePath(path);
      renameSync(draft, path);
    }
  } catch (error) {
    const { code = "", syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    throw new Failure("unavailable", `${path} cannot be written: ${DISK_ERRORS[code] ?? code}. Nothing was saved.`);
  } finally {
    process.off("exit", removeDraft);
    removeDraft();
  }
}

async function writeFolder(files: FileStream, folder: string): Promise<void> {
  for await (const [name, body] of files) {
    const file = join(folder, safePath(name, "The snapshot"));
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, body);
  }
}
