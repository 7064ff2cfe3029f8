import { guarded } from "@/lib/server/guard";
import { rehearsal } from "@/lib/server/views/changes";

export const POST = guarded(rehearsal);
