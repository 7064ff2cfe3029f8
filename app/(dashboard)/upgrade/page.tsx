import type { Metadata } from "next";
import type { ReactNode } from "react";
import { UpgradePage } from "@/components/upgrade/upgrade-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Upgrade" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <UpgradePage />;
}
