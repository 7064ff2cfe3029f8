import type { Metadata } from "next";
import type { ReactNode } from "react";
import { OverviewPage } from "@/components/overview/overview-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Overview" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <OverviewPage />;
}
