import { guarded } from "@/lib/server/guard";
import { airGapView } from "@/lib/server/views/air-gap";

export const GET = guarded(airGapView);
