"use client";

import type { Environment } from "@/lib/server/environment";
import { useSearchParams } from "next/navigation";
import { createContext, type ReactNode, use, useMemo } from "react";
import { type Query, requestJson, withQuery } from "./api";
import type { PostViews } from "./routes";

/** The cluster that the URL names. It goes into every link, request and query key. */
export interface Cluster extends Environment {
  /** Undefined where there is only one source. */
  context?: string;
  url(path: string, query?: Query): string;
  post<Path extends keyof PostViews>(path: Path, body: object, signal?: AbortSignal): Promise<PostViews[Path]>;
}

const ClusterContext = createContext<Cluster | undefined>(undefined);

/** Read from the URL in this one place, so that a filter in it does not render every link again. */
export function ClusterProvider({
  environment,
  children,
}: {
  environment: Environment;
  children: ReactNode;
}): ReactNode {
  const wanted = useSearchParams().get("context");
  const context = environment.mode === "kubeconfig" ? wanted || environment.name || undefined : undefined;
  const cluster = useMemo((): Cluster => {
    const url: Cluster["url"] = (path, query) => withQuery(path, { context, ...query });
    return {
      ...environment,
      context,
      url,
      post: (path, body, signal) => requestJson(url(`/api${path}`), { body, signal }),
    };
  }, [environment, context]);
  return <ClusterContext value={cluster}>{children}</ClusterContext>;
}

export function useCluster(): Cluster {
  const cluster = use(ClusterContext);
  if (!cluster) throw new Error("useCluster needs the Shell around it.");
  return cluster;
}
