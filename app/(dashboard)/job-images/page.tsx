import type { Metadata } from "next";
import type { ReactNode } from "react";
import { JobImagesPage } from "@/components/job-images/job-images-page";
import { guardPage } from "@/lib/server/guard";

export const metadata: Metadata = { title: "Job images" };

export default async function Page(): Promise<ReactNode> {
  await guardPage();
  return <JobImagesPage />;
}
