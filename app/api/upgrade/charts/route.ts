import { guarded } from "@/lib/server/guard";
import { chartsUpload } from "@/lib/server/views/upgrade";

export const POST = guarded(chartsUpload);
