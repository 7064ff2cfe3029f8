import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FleetPage } from "@/components/fleet/fleet-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Fleet" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <FleetPage />;
}
