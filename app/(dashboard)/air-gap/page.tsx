import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AirGapPage } from "@/components/air-gap/air-gap-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Air gap" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <AirGapPage />;
}
