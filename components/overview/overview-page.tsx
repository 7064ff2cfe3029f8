"use client";

import { isServerDown, readBlob, request, saveFile } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useOverview } from "@/components/data/live";
import { setUrlParameters, useTypedUrlValue } from "@/components/data/url-state";
import { Button, ButtonLink } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { Page, Section } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Empty, Loading } from "@/components/ui/loaded";
import { FailureNotice } from "@/components/ui/notice";
import { failureFrom, isFailure } from "@/lib/kube/failure";
import { formatBytes } from "@/lib/kube/text";
import type { Overview } from "@/lib/server/overview-cache";
import { useMutation } from "@tanstack/react-query";
import { Download, Plus, X } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useDeferredValue, useEffect, useEffectEvent, useMemo, useState } from "react";
import { FilterBar, StateCounts } from "./filter-bar";
import { byUrgency, type Filter, matchesFilter } from "./filters";
import { Leftovers } from "./leftovers";
import { RootCauses } from "./root-causes";
import { SubjectTable } from "./subject-table";

const NO_FILTER: Filter = { search: "", state: "", kind: "", only: "" };

function useFilter(): [Filter, (change: Partial<Filter>) => void] {
  const parameters = useSearchParams();
  const search = useTypedUrlValue("q");
  const [state = "", kind = "", only = ""] = ["state", "kind", "only"].map((key) => parameters.get(key) ?? "");
  const filter = useMemo(() => ({ search, state, kind, only }), [search, state, kind, only]);
  const change = ({ search: typed, ...rest }: Partial<Filter>): void => {
    setUrlParameters({ ...rest, ...(typed !== undefined && { q: typed }) });
  };
  return [filter, change];
}

function Addons({ subjects, leftovers }: Pick<Overview, "subjects" | "leftovers">): ReactNode {
  const [filter, setFilter] = useFilter();
  const applied = useDeferredValue(filter);
  const sorted = useMemo(() => subjects.toSorted(byUrgency), [subjects]);
  const rows = useMemo(() => sorted.filter((row) => matchesFilter(row, applied)), [sorted, applied]);
  const showsRisk = filter.only === "reinstall-risk";

  if (subjects.length + leftovers.length === 0)
    return <Empty title="There are no addons here">No Addon, HelmChart or HelmChartConfig was found.</Empty>;
  return (
    <>
      <StateCounts subjects={subjects} filter={filter} onChange={setFilter} />
      {!filter.state && <RootCauses subjects={sorted} />}
      {!filter.state && <Leftovers leftovers={leftovers} />}
      <Section title="All addons">
        <FilterBar subjects={subjects} filter={filter} onChange={setFilter} />
        {rows.length > 0 && <SubjectTable rows={rows} showsRisk={showsRisk} />}
        {rows.length === 0 && (
          <Empty title="Nothing matches these filters">
            <Button onClick={() => setFilter(NO_FILTER)}>Clear the filters</Button>
          </Empty>
        )}
      </Section>
    </>
  );
}

export function OverviewPage(): ReactNode {
  const { url, namespace } = useCluster();
  const { data, error } = useOverview();
  const [appLogs, setAppLogs] = useState(false);
  const [savedBytes, setSavedBytes] = useState(0);
  const snapshot = useMutation({
    async mutationFn() {
      setSavedBytes(0);
      const response = await request(url("/api/snapshot", { appLogs: appLogs || undefined }));
      saveFile(
        /"(.*)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "refloat.tar.gz",
        await readBlob(response, setSavedBytes),
      );
    },
  });
  const { phase, failure: reported } = data?.status ?? {};
  const isOutage = data && isServerDown(error);
  const failure = (!isOutage && error) || (phase === "failed" && reported && failureFrom(reported));

  const isLive = phase === "live" && !error;
  const { reset, isError } = snapshot;
  // The reason for a failed snapshot has passed once the cluster is back.
  const forget = useEffectEvent(() => isError && reset());
  useEffect(() => void (isLive && forget()), [isLive]);

  if (failure) {
    return (
      <Page
        title="Refloat cannot show this cluster"
        intro="It keeps trying, and this page changes by itself once it can."
      >
        <FailureNotice
          error={failure}
          action={
            isFailure(failure, "unauthorized") && <Button onClick={() => window.location.reload()}>Reload</Button>
          }
        />
        <p className="text-soft">
          These need no cluster: <Link href="/air-gap?tab=check">check a registries.yaml</Link>,{" "}
          <Link href="/air-gap?tab=build">build one</Link>, or <Link href="/nodes?tab=kubelet">check a kind file</Link>.
        </p>
      </Page>
    );
  }
  const actions = (
    <>
      <ButtonLink icon={Plus} href="/new">
        New chart
      </ButtonLink>
      <div className="flex items-center gap-2">
        <Button
          icon={Download}
          disabled={snapshot.isPending || !data}
          title="All that a helper needs, with secrets masked"
          onClick={() => snapshot.mutate()}
        >
          {snapshot.isPending ? `Saving…${savedBytes > 0 ? ` ${formatBytes(savedBytes)}` : ""}` : "Save a snapshot"}
        </Button>
        <div title="The last lines of containers that are not ready. They may hold your users' data.">
          <Checkbox label="With application logs" checked={appLogs} onChange={setAppLogs} />
        </div>
      </div>
    </>
  );
  return (
    <Page title={namespace ? `Addons in ${namespace}` : "Addons"} actions={actions}>
      {snapshot.error && (
        <FailureNotice
          error={snapshot.error}
          action={<Button look="quiet" icon={X} aria-label="Dismiss" onClick={reset} />}
        />
      )}
      {data ? <Addons subjects={data.subjects} leftovers={data.leftovers} /> : <Loading what="Reading the cluster" />}
    </Page>
  );
}
