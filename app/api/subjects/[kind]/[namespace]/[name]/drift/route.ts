import { guarded } from "@/lib/server/guard";
import { driftView } from "@/lib/server/views/drift";

export const GET = guarded(driftView);
