import { guarded } from "@/lib/server/guard";
import { comparisonView } from "@/lib/server/views/history";

export const GET = guarded(comparisonView);
