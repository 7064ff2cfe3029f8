import type { Metadata } from "next";
import type { ReactNode } from "react";
import { SubjectPage } from "@/components/subject/subject-page";
import { guardPage } from "@/lib/server/guard";
import { subjectIn, type SubjectPageProps } from "@/lib/server/params";

export async function generateMetadata(props: SubjectPageProps): Promise<Metadata> {
  return { title: (await subjectIn(props)).name };
}

export default async function Page(props: SubjectPageProps): Promise<ReactNode> {
  await guardPage();
  return <SubjectPage subject={await subjectIn(props)} />;
}
