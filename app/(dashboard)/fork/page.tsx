import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ForkPage } from "@/components/fork/fork-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Fork" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <ForkPage />;
}
