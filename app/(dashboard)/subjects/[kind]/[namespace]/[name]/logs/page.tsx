import type { Metadata } from "next";
import type { ReactNode } from "react";
import { LogsPage } from "@/components/logs/logs-page";
import { guardPage } from "@/lib/server/guard";
import { subjectIn, type SubjectPageProps } from "@/lib/server/params";

export async function generateMetadata(props: SubjectPageProps): Promise<Metadata> {
  return { title: `Logs of ${(await subjectIn(props)).name}` };
}

export default async function Page(props: SubjectPageProps): Promise<ReactNode> {
  await guardPage();
  return <LogsPage subject={await subjectIn(props)} />;
}
