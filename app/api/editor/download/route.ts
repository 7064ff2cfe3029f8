import { guarded } from "@/lib/server/guard";
import { downloadView } from "@/lib/server/views/editor";

export const POST = guarded(downloadView);
