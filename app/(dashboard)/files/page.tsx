import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FilePage } from "@/components/server-files/file-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "File" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <FilePage />;
}
