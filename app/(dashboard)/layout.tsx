import type { ReactNode } from "react";
import { Shell } from "@/components/shell/shell";
import { environment } from "@/lib/server/environment";
import { guardPage } from "@/lib/server/guard";

export default async function Layout({ children }: { children: ReactNode }): Promise<ReactNode> {
  await guardPage();
  return <Shell environment={await environment()}>{children}</Shell>;
}
