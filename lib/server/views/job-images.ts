import { type JobImages, jobImagesOf } from "@/lib/change/job-images";
import type { Call } from "@/lib/server/guard";
import { inspectorOf } from "./find";

export async function jobImagesView(call: Call): Promise<JobImages> {
  return jobImagesOf(await inspectorOf(call));
}
