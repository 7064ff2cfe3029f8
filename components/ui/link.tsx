"use client";

import type { Query } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import NextLink from "next/link";
import type { ComponentProps, ReactNode } from "react";

type Props = Omit<ComponentProps<typeof NextLink>, "href"> & { href: string; query?: Query };

/** A link within the dashboard. It carries the cluster along. */
export function Link({ href, query, className = "link", ...props }: Props): ReactNode {
  return <NextLink href={useCluster().url(href, query)} prefetch={false} className={className} {...props} />;
}
