import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AdoptPage } from "@/components/adopt/adopt-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Adopt" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <AdoptPage />;
}
