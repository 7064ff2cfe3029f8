import { guarded } from "@/lib/server/guard";
import { adoptableView } from "@/lib/server/views/adoptable";

export const GET = guarded(adoptableView);
