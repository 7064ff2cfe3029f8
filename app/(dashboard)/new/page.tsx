import type { Metadata } from "next";
import type { ReactNode } from "react";
import { EditorPage } from "@/components/editor/editor-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "New chart" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <EditorPage />;
}
