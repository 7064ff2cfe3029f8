import { guarded } from "@/lib/server/guard";
import { snapshotDownload } from "@/lib/server/views/snapshot";

export const GET = guarded(snapshotDownload);
export const HEAD = guarded(snapshotDownload);
