import { guarded } from "@/lib/server/guard";
import { serverView } from "@/lib/server/views/server";

export const GET = guarded(serverView);
