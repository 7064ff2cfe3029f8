import { guarded } from "@/lib/server/guard";
import { apply } from "@/lib/server/views/changes";

export const POST = guarded(apply);
