import { guarded } from "@/lib/server/guard";
import { registriesFileView } from "@/lib/server/views/file-editor";

export const POST = guarded(registriesFileView);
