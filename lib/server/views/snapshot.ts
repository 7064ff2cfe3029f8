import { takeSnapshot } from "@/lib/cluster/snapshot/take";
import { writeTarGz } from "@/lib/helm/tar";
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
  return new Response(
    call.request.method === "HEAD" ? null : new Uint8Array(writeTarGz(await takeSnapshot(source, { appLogs }), time)),
    { headers },
  );
}
