import { guarded } from "@/lib/server/guard";
import { events } from "@/lib/server/views/overview";

export const GET = guarded(events);
export const HEAD = guarded(events);
