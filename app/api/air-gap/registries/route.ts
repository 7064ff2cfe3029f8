import { guarded } from "@/lib/server/guard";
import { registriesFilesView, registriesFileView } from "@/lib/server/views/file-editor";

export const GET = guarded(registriesFilesView);
export const POST = guarded(registriesFileView);
