import { guarded } from "@/lib/server/guard";
import { editorView } from "@/lib/server/views/editor";

export const GET = guarded(editorView);
