import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { useQuery, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { type Query, requestJson, subjectPath } from "./api";
import { type Cluster, useCluster } from "./cluster";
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
    ...options,
  };
}

export function useView<Path extends keyof GetViews>(
  path: Path,
  options?: Options<GetViews[Path]>,
): UseQueryResult<GetViews[Path]> {
  return useQuery(viewOptions(useCluster(), "cluster", path, options));
}

/** Fetched again whenever the server has judged the subject again. */
export function useSubjectView<Part extends keyof SubjectViews = "">(
  subject: SubjectRef,
  part?: Part,
  options?: Options<SubjectViews[Part]>,
): UseQueryResult<SubjectViews[Part]> {
  return useQuery(viewOptions(useCluster(), keyOf(subject), subjectPath(subject, part), options));
}

/** A view that is asked for with a body, such as the editor's text. */
export function usePostedView<Path extends keyof PostViews>(
  path: Path,
  body: object,
  options?: Options<PostViews[Path]>,
): UseQueryResult<PostViews[Path]> {
  const cluster = useCluster();
  return useQuery({
    queryKey: [cluster.context, "posted", path, body],
    queryFn: ({ signal }) => cluster.post(path, body, signal),
    gcTime: 0,
    ...options,
  });
}
