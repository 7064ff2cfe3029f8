import { isFailure } from "@/lib/kube/failure";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { useQuery, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import { type Query, requestJson, subjectPath } from "./api";
import { type Cluster, useCluster } from "./cluster";
import { isOutage, RETRY_MS } from "./retry";
import type { GetViews, PostViews, SubjectViews } from "./routes";

/** For views of the whole cluster that the server builds from its cache. They cost the API server nothing. */
export const POLL = { refetchInterval: 3000 } as const;

type Options<View> = Omit<UseQueryOptions<View>, "queryKey" | "queryFn"> & { query?: Query };

/** The one place where query keys are made: cluster first, then what the event stream can outdate. */
export function viewOptions<View>(
  cluster: Cluster,
  scope: string,
  path: string,
  { query, ...options }: Options<View> = {},
): UseQueryOptions<View> {
  return {
    queryKey: [cluster.context, scope, path, query],
    queryFn: ({ signal }) => requestJson<View>(cluster.url(`/api${path}`, query), { signal }),
    refetchInterval: ({ state }) => isOutage(state.error) && RETRY_MS,
    ...options,
  };
}

/** A query with no data forgets its error during each new try. This keeps it, so that the page does not flicker. */
export function useSteadyQuery<View>(options: UseQueryOptions<View>): UseQueryResult<View> {
  const result = useQuery(options);
  const [error, setError] = useState(result.error);
  if (result.error && result.error !== error) setError(result.error);
  if (!error || !result.isPending || result.errorUpdateCount === 0) return result;
  return { ...result, error, status: "error", isError: true, isLoadingError: true, isPending: false, isLoading: false };
}

export function useView<Path extends keyof GetViews>(
  path: Path,
  options?: Options<GetViews[Path]>,
): UseQueryResult<GetViews[Path]> {
  return useSteadyQuery(viewOptions(useCluster(), "cluster", path, options));
}

/** Fetched again whenever the server has judged the subject again. */
export function useSubjectView<Part extends keyof SubjectViews = "">(
  subject: SubjectRef,
  part?: Part,
  options?: Options<SubjectViews[Part]>,
): UseQueryResult<SubjectViews[Part]> {
  return useSteadyQuery(viewOptions(useCluster(), keyOf(subject), subjectPath(subject, part), options));
}

/** A view that is asked for with a body, such as the editor's text. */
export function usePostedView<Path extends keyof PostViews>(
  path: Path,
  body: object,
  options?: Options<PostViews[Path]>,
): UseQueryResult<PostViews[Path]> {
  const cluster = useCluster();
  return useSteadyQuery({
    queryKey: [cluster.context, "posted", path, body],
    queryFn: ({ signal }) => cluster.post(path, body, signal),
    gcTime: 0,
    refetchInterval: ({ state }) => isFailure(state.error, "unreachable") && RETRY_MS,
    ...options,
  });
}
