import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { useQuery, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { type Query, requestJson, subjectPath } from "./api";
import { type Cluster, useCluster } from "./cluster";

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
    ...options,
  };
}

export function useView<View>(path: string, options?: Options<View>): UseQueryResult<View> {
  return useQuery(viewOptions<View>(useCluster(), "cluster", path, options));
}

/** Fetched again whenever the server has judged the subject again. */
export function useSubjectView<View>(subject: SubjectRef, part = "", options?: Options<View>): UseQueryResult<View> {
  return useQuery(viewOptions<View>(useCluster(), keyOf(subject), subjectPath(subject, part), options));
}

/** A view that is asked for with a body, such as the editor's text. */
export function usePostedView<View>(path: string, body: object, options?: Options<View>): UseQueryResult<View> {
  const cluster = useCluster();
  return useQuery({
    queryKey: [cluster.context, "posted", path, body],
    queryFn: ({ signal }) => cluster.post<View>(path, body, signal),
    gcTime: 0,
    ...options,
  });
}
