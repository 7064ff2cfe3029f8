import { Failure, isFailure, messageOf } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import { MINUTE } from "@/lib/kube/time";
import { CHART_FILES, readReleaseCharts, type ReleaseCharts } from "@/lib/upgrade/release-charts";
import { LRUCache } from "lru-cache";
import { rmSync } from "node:fs";
import { appendFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { settings } from "./settings";

/** A release's charts, sent by a page in pieces. They lie in a private folder until they are whole, and then in memory. */

interface Upload {
  folder: string;
  bytes: number;
  charts?: ReleaseCharts;
}

export const pieceSchema = z.object({
  /** From the answer to the first piece. */
  id: z.optional(z.string()),
  file: z.string(),
  /** Base64. It is added to the end of the file. */
  data: z.string(),
  /** Of all the files together. */
  totalBytes: z.number(),
});

const MAX_BYTES = 4 * 2 ** 30;
/** A pod that fills its temporary folder is evicted. */
const MAX_BYTES_IN_CLUSTER = 12 * 2 ** 20;
const UPLOADS_KEPT = 3;

/** Next gives each bundle its own copy of this module. */
function uploads(): LRUCache<string, Upload> {
  const holder = globalThis as { __refloatUploads?: LRUCache<string, Upload> };
  if (holder.__refloatUploads) return holder.__refloatUploads;
  const cache = new LRUCache<string, Upload>({
    max: UPLOADS_KEPT,
    ttl: 120 * MINUTE,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: ({ folder }) => rmSync(folder, { recursive: true, force: true }),
  });
  process.on("exit", () => cache.clear());
  return (holder.__refloatUploads = cache);
}

function uploadOf(token: string, id: string): Upload {
  const upload = uploads().get(`${token} ${id}`);
  if (upload) return upload;
  throw new Failure("not-found", "Refloat no longer has the charts that you gave.", { cure: "Choose them again." });
}

export function uploadedCharts(token: string, id: string): ReleaseCharts {
  const { charts } = uploadOf(token, id);
  if (!charts) throw new Failure("invalid", "The charts have not arrived whole.", { cure: "Choose them again." });
  return charts;
}

/** The piece that completes the files also has them read. */
export async function receivePiece(
  token: string,
  piece: z.infer<typeof pieceSchema>,
  signal: AbortSignal,
): Promise<{ id: string }> {
  const { id = crypto.randomUUID(), file, totalBytes } = piece;
  const limit = settings().source.type === "in-cluster" ? MAX_BYTES_IN_CLUSTER : MAX_BYTES;
  if (totalBytes > limit)
    throw new Failure("invalid", `The files are over the limit of ${formatBytes(limit)}.`, {
      cure: "Give them to refloat preflight, with --charts.",
    });
  if (!CHART_FILES.test(file))
    throw new Failure(
      "invalid",
      `${file} is not a manifest (.yaml), a chart (.tgz) or an images tarball (.tar.zst, .tar.gz).`,
    );
  try {
    if (!piece.id)
      uploads().set(`${token} ${id}`, { folder: await mkdtemp(join(tmpdir(), "refloat-charts-")), bytes: 0 });
    const upload = uploadOf(token, id);
    const data = Buffer.from(piece.data, "base64");
    if ((upload.bytes += data.length) > totalBytes) throw new Failure("invalid", "More was sent than was announced.");
    await appendFile(join(upload.folder, file.replace(/^\.|[^\w.+-]/g, "_")), data, { mode: 0o600 });
    if (upload.bytes < totalBytes) return { id };
    upload.charts = await readReleaseCharts(upload.folder, "What you chose", signal);
    await rm(upload.folder, { recursive: true });
    return { id };
  } catch (error) {
    uploads().delete(`${token} ${id}`);
    throw isFailure(error) ? error : new Failure("unavailable", `The files could not be stored: ${messageOf(error)}.`);
  }
}
