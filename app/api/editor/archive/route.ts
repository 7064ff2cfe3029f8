import { guarded } from "@/lib/server/guard";
import { archiveView } from "@/lib/server/views/editor";

export const POST = guarded(archiveView);
