import { guarded } from "@/lib/server/guard";
import { overview } from "@/lib/server/views/overview";

export const GET = guarded(overview);
