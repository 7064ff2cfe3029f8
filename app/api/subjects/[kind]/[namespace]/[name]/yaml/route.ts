import { guarded } from "@/lib/server/guard";
import { yamlView } from "@/lib/server/views/yaml";

export const GET = guarded(yamlView);
