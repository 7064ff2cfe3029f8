import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NodesPage } from "@/components/nodes/nodes-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Nodes" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <NodesPage />;
}
