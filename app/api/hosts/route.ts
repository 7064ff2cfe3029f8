import { guarded } from "@/lib/server/guard";
import { hostsView } from "@/lib/server/views/hosts";

export const GET = guarded(hostsView);
