import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { constants, gunzipSync } from "node:zlib";
import { type Files, gunzipWithin, isGzip, readTarGz, writeTarGz } from "@/lib/helm/tar";
import { Failure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { OBJECTS_FILE, SNAPSHOT_LIMITS } from "./layout";

/** Gives one file of a snapshot by its path in the layout, or undefined if it has none. */
export type ReadFile = (path: string) => Buffer | undefined;

function readWithin(path: string, maxBytes: number): Buffer {
  if (statSync(path).size > maxBytes)
    throw new Failure("invalid", `${path} is over the limit of ${formatBytes(maxBytes)}.`);
  return readFileSync(path);
}

function openFolder(folder: string): ReadFile {
  const root = realpathSync(folder) + sep;
  return (path) => {
    const file = join(root, path);
    // Paths are built from names in the snapshot, and a link could lead anywhere.
    const isInside =
      !path.includes("\0") && existsSync(file) && realpathSync(file).startsWith(root) && statSync(file).isFile();
    return isInside ? readWithin(file, SNAPSHOT_LIMITS.jsonBytes) : undefined;
  };
}

/** Unpacks only the start. What cannot be told goes to the tar reader, which says what is wrong. */
function holdsTar(gzip: Buffer): boolean {
  try {
    const start = gunzipSync(gzip.subarray(0, 4096), { finishFlush: constants.Z_SYNC_FLUSH });
    return start.toString("latin1", 257, 262) === "ustar";
  } catch {
    return true;
  }
}

function openArchive(bytes: Buffer, path: string): ReadFile {
  const files = readTarGz(bytes, SNAPSHOT_LIMITS.unpackedBytes, `The snapshot ${path}`);
  // People pack the folder itself as often as its contents.
  const objects = [...files.keys()]
    .filter((name) => `/${name}`.endsWith(`/${OBJECTS_FILE}`))
    .sort((a, b) => a.length - b.length)[0];
  const prefix = objects?.slice(0, -OBJECTS_FILE.length) ?? "";
  return (name) => files.get(prefix + name);
}

/** Opens a folder, a .tar.gz, or a bare dump (perhaps gzipped), which then stands for objects.json. */
export function openSnapshotFiles(path: string): ReadFile {
  try {
    if (statSync(path).isDirectory()) return openFolder(path);
    const isArchive = /\.(tar\.gz|tgz)$/i.test(path);
    const bytes = readWithin(path, isArchive ? SNAPSHOT_LIMITS.archiveBytes : SNAPSHOT_LIMITS.jsonBytes);
    if (isArchive || (isGzip(bytes) && holdsTar(bytes))) return openArchive(bytes, path);
    const dump = isGzip(bytes) ? gunzipWithin(bytes, SNAPSHOT_LIMITS.jsonBytes, `The dump ${path}`) : bytes;
    return (name) => (name === OBJECTS_FILE ? dump : undefined);
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    throw new Failure(
      "not-found",
      `The snapshot ${path} ${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}.`,
    );
  }
}

/** Checked before collecting too, so that a wrong path fails at once. */
export function assertFreePath(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !(stats.isDirectory() && readdirSync(path).length === 0)) {
    throw new Failure("invalid", `${path} exists already, and Refloat will not overwrite it.`);
  }
}

/** Saves as a .tar.gz if the path says so, and else as a folder. */
export function saveSnapshotFiles(files: Files, path: string): void {
  assertFreePath(path);
  const entries = /\.(tar\.gz|tgz)$/i.test(path)
    ? [[path, writeTarGz(files, new Date())] as const]
    : [...files].map(([name, body]) => [join(path, name), body] as const);
  for (const [file, body] of entries) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, body, { flag: "wx" });
  }
}
