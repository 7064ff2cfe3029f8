"use client";

import { LastWrite } from "@/components/change/last-write";
import { ClusterProvider, useCluster } from "@/components/data/cluster";
import { useLiveUpdates } from "@/components/data/live";
import { keepStorageFor } from "@/components/data/tab-storage";
import { setUrlParameters } from "@/components/data/url-state";
import { Loading } from "@/components/ui/loaded";
import type { Environment } from "@/lib/server/environment";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { usePathname, useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { Header } from "./header";
import { SourceNotices } from "./source-notices";

function Frame({ children }: { children: ReactNode }): ReactNode {
  const { context, isSwitching } = useCluster();
  const lostAt = useLiveUpdates();
  const [isNamed, pathname] = [useSearchParams().has("context"), usePathname()];
  // A copied link must open the same cluster, whatever the default is by then.
  useEffect(
    () => void (context && !isNamed && !isSwitching && setUrlParameters({ context })),
    [context, isNamed, isSwitching, pathname],
  );
  return (
    <>
      <Header isLost={lostAt !== undefined} />
      <main key={context} id="main" className="mx-auto max-w-7xl space-y-4 px-3 pt-5 pb-16 sm:px-6">
        <SourceNotices lostAt={lostAt} />
        <LastWrite />
        {isSwitching ? <Loading what={`Switching to ${context}`} /> : children}
      </main>
    </>
  );
}

export function Shell({ environment, children }: { environment: Environment; children: ReactNode }): ReactNode {
  // Before any page reads it.
  useState(() => environment.user && keepStorageFor(environment.user));
  // An air-gapped machine reports itself offline, which would otherwise pause every request.
  const [client] = useState(
    () =>
      new QueryClient({
        defaultOptions: {
          queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
          mutations: { networkMode: "always" },
        },
      }),
  );
  return (
    <ClusterProvider environment={environment}>
      <QueryClientProvider client={client}>
        <Frame>{children}</Frame>
      </QueryClientProvider>
    </ClusterProvider>
  );
}
