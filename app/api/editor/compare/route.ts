import { guarded } from "@/lib/server/guard";
import { sidesView } from "@/lib/server/views/sides";

export const POST = guarded(sidesView);
