import { guarded } from "@/lib/server/guard";
import { readKubelets } from "@/lib/server/views/kubelet";

export const POST = guarded(readKubelets);
