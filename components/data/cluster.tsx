"use client";

import type { Environment } from "@/lib/server/environment";
import { useSearchParams } from "next/navigation";
import { createContext, use, useMemo } from "react";
import { type Query, requestJson, withQuery } from "./api";

export const EnvironmentContext = createContext<Environment | undefined>(undefined);

/** The cluster that the URL names. It goes into every link, request and query key. */
export interface Cluster extends Environment {
  /** Undefined where there is only one source. */
  context?: string;
  url(path: string, query?: Query): string;
  post<Result>(path: string, body: object, signal?: AbortSignal): Promise<Result>;
}

export function useCluster(): Cluster {
  const environment = use(EnvironmentContext);
  const wanted = useSearchParams().get("context");
  return useMemo(() => {
    if (!environment) throw new Error("useCluster needs the Shell around it.");
    const context = environment.mode === "kubeconfig" ? wanted || environment.name || undefined : undefined;
    const url: Cluster["url"] = (path, query) => withQuery(path, { context, ...query });
    return {
      ...environment,
      context,
      url,
      post: (path, body, signal) => requestJson(url(`/api${path}`), { body, signal }),
    };
  }, [environment, wanted]);
}
