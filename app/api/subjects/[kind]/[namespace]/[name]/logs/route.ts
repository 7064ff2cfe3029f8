import { guarded } from "@/lib/server/guard";
import { logsView } from "@/lib/server/views/logs";

export const GET = guarded(logsView);
