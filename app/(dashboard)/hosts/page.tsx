import type { Metadata } from "next";
import type { ReactNode } from "react";
import { HostsPage } from "@/components/hosts/hosts-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Host names" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <HostsPage />;
}
