import { guarded } from "@/lib/server/guard";
import { lintView } from "@/lib/server/views/editor";

export const POST = guarded(lintView);
