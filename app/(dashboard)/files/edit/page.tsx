import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FileEditorPage } from "@/components/editor/file-editor-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Edit a file" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <FileEditorPage />;
}
