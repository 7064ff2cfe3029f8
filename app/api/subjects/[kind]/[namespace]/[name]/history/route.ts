import { guarded } from "@/lib/server/guard";
import { historyView } from "@/lib/server/views/history";

export const GET = guarded(historyView);
