import { guarded } from "@/lib/server/guard";
import { kubeletView } from "@/lib/server/views/kubelet";

export const GET = guarded(kubeletView);
