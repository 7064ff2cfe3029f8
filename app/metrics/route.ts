import { guarded } from "@/lib/server/guard";
import { metrics } from "@/lib/server/views/metrics";

export const GET = guarded(metrics);
