import { guarded } from "@/lib/server/guard";
import { subjectView } from "@/lib/server/views/subject";

export const GET = guarded(subjectView);
