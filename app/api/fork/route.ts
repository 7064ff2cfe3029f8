import { guarded } from "@/lib/server/guard";
import { forkChoices, forkView } from "@/lib/server/views/fork";

export const GET = guarded(forkChoices);
export const POST = guarded(forkView);
