import type { Metadata } from "next";
import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { THEME_COOKIE } from "@/components/shell/theme";
import "./globals.css";

// A prerendered page would lack the nonce that its scripts need.
export const dynamic = "force-dynamic";
export const metadata: Metadata = { title: { default: "Refloat", template: "%s · Refloat" } };

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  return (
    <html lang="en" data-theme={(await cookies()).get(THEME_COOKIE)?.value}>
      <body>{children}</body>
    </html>
  );
}
