import { guarded } from "@/lib/server/guard";
import { preview } from "@/lib/server/views/changes";

export const POST = guarded(preview);
