import { guarded } from "@/lib/server/guard";
import { applied } from "@/lib/server/views/changes";

export const GET = guarded(applied);
