import { guarded } from "@/lib/server/guard";
import { chartLookupView } from "@/lib/server/views/chart-lookup";

export const POST = guarded(chartLookupView);
