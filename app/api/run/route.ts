import { guarded } from "@/lib/server/guard";
import { run, stopRun } from "@/lib/server/views/changes";

export const GET = guarded(run);
export const POST = guarded(stopRun);
