import { guarded } from "@/lib/server/guard";
import { fleetView } from "@/lib/server/views/fleet";

export const GET = guarded(fleetView);
