import { withQuery } from "@/components/data/api";
import { Link } from "@/components/ui/link";
import type { ServerLocation } from "@/lib/diagnose/finding";
import type { ReactNode } from "react";

export function filePath({ server, path, line }: ServerLocation): string {
  return withQuery("/files", { server, path, line });
}

export function FileLink({ to, children }: { to: ServerLocation; children: ReactNode }): ReactNode {
  return <Link href={filePath(to)}>{children}</Link>;
}
