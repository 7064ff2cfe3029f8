import { guarded } from "@/lib/server/guard";
import { logStream } from "@/lib/server/views/logs";

export const GET = guarded(logStream);
export const HEAD = guarded(logStream);
