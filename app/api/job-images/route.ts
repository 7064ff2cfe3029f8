import { guarded } from "@/lib/server/guard";
import { jobImagesView } from "@/lib/server/views/job-images";

export const GET = guarded(jobImagesView);
