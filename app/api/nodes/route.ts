import { guarded } from "@/lib/server/guard";
import { nodesView } from "@/lib/server/views/nodes";

export const GET = guarded(nodesView);
