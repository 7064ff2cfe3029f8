import { Failure, isFailure, messageOf } from "@/lib/kube/failure";
import { getIn, stringsIn } from "@/lib/kube/json";
import { formatBytes } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { closeSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { ZSTDDecoder } from "zstddec/stream";

/** Streams an images tarball, in the form of `docker save`, and keeps only the charts in RKE2's runtime image. */

export interface Tarball {
  images: string[];
  /** The tag of the runtime image, which is RKE2's version. */
  runtimeTag?: string;
  /** The text of each chart's manifest, by its path in the image. */
  manifests: Map<string, Buffer>;
}

const CHUNK_BYTES = 2 ** 16;
/** A release's charts take about 3 MiB. */
const MAX_KEPT_BYTES = 64 * 2 ** 20;
const RUNTIME = /(?:^|\/)rke2-runtime:(.+)$/;
const CHART = /^(\.?\/)?charts\/[^/]+\.yaml$/;

function* chunksOf(path: string, isWanted: () => boolean): Generator<Uint8Array> {
  const file = openSync(path, "r");
  try {
    while (isWanted()) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(file, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

/** Node 20 has no zstd. The decoder frees its window only once its input has ended. */
function* unpacked(decoder: ZSTDDecoder, input: Iterable<Uint8Array>): Generator<Uint8Array> {
  let idle = 0;
  const counted = function* (): Generator<Uint8Array> {
    for (const chunk of input) yield ((idle = 0), chunk);
  };
  for (const chunk of decoder.decodeStreaming(counted())) {
    // At damaged data it goes round with no progress, and no error.
    idle = chunk.length > 0 ? 0 : idle + 1;
    if (idle > 100) throw new Error("its zstd data cannot be decoded");
    yield chunk;
  }
}

class Reader {
  readonly parser = new Parser({ strict: true, onReadEntry: (entry) => this.read(entry) });
  readonly tarball: Tarball = { images: [], manifests: new Map() };
  /** The layers of the runtime image that are still to come. Undefined until manifest.json has been read. */
  awaited?: Set<string>;
  error?: unknown;
  private keptBytes = 0;
  private readonly seen = new Set<string>();

  constructor() {
    this.parser.on("error", (error) => (this.error ??= error));
  }

  get isDone(): boolean {
    return this.awaited?.size === 0;
  }

  private keep(entry: ReadEntry, onBody: (body: Buffer) => void): void {
    this.keptBytes += entry.size;
    if (this.keptBytes > MAX_KEPT_BYTES)
      throw new Error(`its charts are over the limit of ${formatBytes(MAX_KEPT_BYTES)}`);
    const chunks: Buffer[] = [];
    entry.on("end", () => onBody(Buffer.concat(chunks))).on("data", (chunk) => chunks.push(Buffer.from(chunk)));
  }

  private readIndex(body: Buffer): void {
    const listed = Object.values(JSON.parse(body.toString()) as Json[]);
    const textsOf = (image: Json | undefined, key: string): string[] => stringsIn(getIn(image, [key]) ?? null);
    const runtime = listed.find((image) => textsOf(image, "RepoTags").some((tag) => RUNTIME.test(tag)));
    this.tarball.images = listed.flatMap((image) => textsOf(image, "RepoTags"));
    this.tarball.runtimeTag = RUNTIME.exec(textsOf(runtime, "RepoTags")[0] ?? "")?.[1];
    this.awaited = new Set(textsOf(runtime, "Layers").filter((layer) => !this.seen.has(layer)));
  }

  private read(entry: ReadEntry): void {
    const path = entry.path.replace(/^\.\//, "");
    if (path === "manifest.json") return this.keep(entry, (body) => this.readIndex(body));
    // Docker itself writes manifest.json last, and until then any file may be the layer.
    if (this.awaited && !this.awaited.has(path)) return void entry.resume();
    const layer = new Parser({
      onReadEntry: (file) =>
        CHART.test(file.path) ? this.keep(file, (body) => this.tarball.manifests.set(file.path, body)) : file.resume(),
    }).on("error", () => undefined);
    entry.on("end", () => (layer.end(), this.seen.add(path), this.awaited?.delete(path)));
    entry.on("data", (chunk) => layer.write(chunk));
  }
}

/** It stops once it has the charts, and at once in a tarball that has none. The tar reader undoes gzip itself. */
export async function readImagesTarball(path: string, signal?: AbortSignal): Promise<Tarball> {
  const reader = new Reader();
  const raw = chunksOf(path, () => !reader.isDone && !reader.error && !signal?.aborted);
  const decoder = /\.t?zst$/i.test(path) ? new ZSTDDecoder() : undefined;
  await decoder?.init();
  try {
    for (const chunk of decoder ? unpacked(decoder, raw) : raw) {
      if (!reader.error) reader.parser.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
      await pause();
    }
  } catch (error) {
    if (isFailure(error) || (error as NodeJS.ErrnoException).syscall) throw error;
    reader.error ??= error;
  }
  signal?.throwIfAborted();
  if (reader.isDone) return reader.tarball;
  const reason = reader.error
    ? messageOf(reader.error)
    : reader.awaited
      ? "it ends too early"
      : "it has no manifest.json";
  throw new Failure("invalid", `${basename(path)} is not a whole images tarball: ${reason.replace(/\.$/, "")}.`, {
    cure: "Compare its checksum with the release's.",
  });
}
