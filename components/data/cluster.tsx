"use client";

import type { Environment } from "@/lib/server/environment";
import { useRouter, useSearchParams } from "next/navigation";
import { createContext, type ReactNode, startTransition, use, useMemo, useOptimistic } from "react";
import { type Query, requestJson, withQuery } from "./api";
import type { PostViews } from "./routes";

/** The cluster that the URL names. It goes into every link, request and query key. */
export interface Cluster extends Environment {
  /** Undefined where there is only one source. */
  context?: string;
  /** The page on screen still belongs to the cluster before. */
  isSwitching: boolean;
  switchTo(context: string, path: string): void;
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
  const named = environment.mode === "kubeconfig" ? wanted || environment.name || undefined : undefined;
  // Links name the new cluster at once. Otherwise one that is clicked before the router is done would lead back.
  const [context, setContext] = useOptimistic(named);
  const router = useRouter();
  const cluster = useMemo((): Cluster => {
    const url: Cluster["url"] = (path, query) => withQuery(path, { context, ...query });
    return {
      ...environment,
      context,
      url,
      isSwitching: context !== named,
      switchTo: (next, path) =>
        startTransition(() => {
          setContext(next);
          router.push(url(path, { context: next }));
        }),
      post: (path, body, signal) => requestJson(url(`/api${path}`), { body, signal }),
    };
  }, [environment, context, named, router, setContext]);
  return <ClusterContext value={cluster}>{children}</ClusterContext>;
}

export function useCluster(): Cluster {
  const cluster = use(ClusterContext);
  if (!cluster) throw new Error("useCluster needs the Shell around it.");
  return cluster;
}
