import { guarded } from "@/lib/server/guard";
import { targetsView, upgradeView } from "@/lib/server/views/upgrade";

export const GET = guarded(targetsView);
export const POST = guarded(upgradeView);
