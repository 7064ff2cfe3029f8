import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CausesPage } from "@/components/causes/causes-page";
import { guardPage } from "@/lib/server/guard";
import { causesView } from "@/lib/server/views/causes";

export const metadata: Metadata = { title: "Causes" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <CausesPage {...causesView()} />;
}
