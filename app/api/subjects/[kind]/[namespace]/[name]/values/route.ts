import { guarded } from "@/lib/server/guard";
import { valuesView } from "@/lib/server/views/values";

export const GET = guarded(valuesView);
