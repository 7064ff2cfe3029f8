import { guarded } from "@/lib/server/guard";
import { draftValuesView } from "@/lib/server/views/values";

export const POST = guarded(draftValuesView);
