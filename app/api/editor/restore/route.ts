import { guarded } from "@/lib/server/guard";
import { restoreView } from "@/lib/server/views/editor";

export const POST = guarded(restoreView);
