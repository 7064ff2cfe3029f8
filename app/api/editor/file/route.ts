import { guarded } from "@/lib/server/guard";
import { fileEditorView } from "@/lib/server/views/file-editor";

export const GET = guarded(fileEditorView);
