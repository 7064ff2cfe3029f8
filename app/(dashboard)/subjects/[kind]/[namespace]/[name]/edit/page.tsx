import type { Metadata } from "next";
import type { ReactNode } from "react";
import { EditorPage } from "@/components/editor/editor-page";
import { guardPage } from "@/lib/server/guard";
import { subjectIn, type SubjectPageProps } from "@/lib/server/params";

export async function generateMetadata(props: SubjectPageProps): Promise<Metadata> {
  return { title: `Edit ${(await subjectIn(props)).name}` };
}

export default async function Page(props: SubjectPageProps): Promise<ReactNode> {
  await guardPage();
  return <EditorPage subject={await subjectIn(props)} />;
}
