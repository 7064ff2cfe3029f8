import type { Delta, Overview } from "@/lib/server/overview-cache";
import { useQueryClient, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { requestJson } from "./api";
import { type Cluster, useCluster } from "./cluster";
import { applyDeltas, hasReached } from "./deltas";
import { useSteadyQuery, viewOptions } from "./queries";
import { RETRY_MS } from "./retry";
import { followStream } from "./stream";

const MAX_RECENT = 200;
/** Events that may have arrived while an overview was on its way. */
const recent: Delta[] = [];

function overviewOptions(cluster: Cluster): UseQueryOptions<Overview> {
  return {
    ...viewOptions<Overview>(cluster, "overview", "/subjects"),
    queryFn: async ({ signal }) =>
      applyDeltas(await requestJson<Overview>(cluster.url("/api/subjects"), { signal }), recent),
    staleTime: Infinity,
    structuralSharing: false,
    refetchInterval: ({ state }) => state.error !== null && RETRY_MS,
  };
}

export function useOverview(): UseQueryResult<Overview> {
  return useSteadyQuery(overviewOptions(useCluster()));
}

/** Keeps every query of this cluster current. Returns when the stream was lost, for as long as it is. */
export function useLiveUpdates(): number | undefined {
  const [cluster, client] = [useCluster(), useQueryClient()];
  const [lostAt, setLostAt] = useState<number>();

  useEffect(() => {
    const { queryKey } = overviewOptions(cluster);
    const stopper = new AbortController();
    const outdate = async (key: readonly unknown[]): Promise<void> => {
      // A request under way may predate the change. Cancelling it instead could starve a page under churn.
      const wasFetching = client.isFetching({ queryKey: key }) > 0;
      await client.invalidateQueries({ queryKey: key }, { cancelRefetch: false });
      if (wasFetching) await client.invalidateQueries({ queryKey: key }, { cancelRefetch: false });
    };
    followStream(cluster.url("/api/events"), stopper.signal, (message) => {
      if (message === "lost") {
        setLostAt((earlier) => earlier ?? Date.now());
        // A stream cannot say why it broke, such as a token that ran out. A request can.
        return void client.invalidateQueries({ queryKey }, { cancelRefetch: false });
      }
      setLostAt(undefined);
      if (recent.push(message) > MAX_RECENT) recent.shift();
      const overview = client.setQueryData<Overview>(queryKey, (current) =>
        client.getQueryState(queryKey)?.error ? undefined : current && applyDeltas(current, [message]),
      );
      const isShown = new Set(
        client
          .getQueryCache()
          .getAll()
          .map((query) => query.queryKey[1]),
      );
      const hasGap = overview ? !hasReached(overview, message.to) : client.getQueryState(queryKey)?.error;
      const scopes = hasGap
        ? [...isShown].filter((scope) => scope !== "posted" && scope !== "cluster")
        : message.touched.filter((key) => isShown.has(key));
      for (const scope of scopes) void outdate([cluster.context, scope]);
    });
    return () => stopper.abort();
  }, [cluster, client]);
  return lostAt;
}
