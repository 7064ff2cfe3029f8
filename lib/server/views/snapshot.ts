import { Readable } from "node:stream";
import { packed } from "@/lib/cluster/snapshot/save";
import { takeSnapshot } from "@/lib/cluster/snapshot/take";
import type { Call } from "@/lib/server/guard";
import { inspectorOf } from "./find";

export async function snapshotDownload(call: Call): Promise<Response> {
  const { source } = await inspectorOf(call);
  const appLogs = call.query.get("appLogs") === "true";
  const time = new Date(source.now());
  const fileName = `refloat-${source.name.replace(/[^\w-]+/g, "-")}-${time.toISOString().slice(0, 16).replace(":", "")}.tar.gz`;
  const headers = {
    "Content-Type": "application/gzip",
    "Content-Disposition": `attachment; filename="${fileName}"`,
    "Cache-Control": "no-store",
  };
  if (call.request.method === "HEAD") return new Response(null, { headers });
  const chunks = packed(takeSnapshot(source, { appLogs }), time);
  // Until the first bytes, a failure can still be answered as one.
  const first = await chunks.next();
  const body = Readable.from(chunks, { objectMode: false });
  if (!first.done) body.unshift(first.value);
  return new Response(Readable.toWeb(body) as ReadableStream<Uint8Array>, { headers });
}
