"use client";

import { ReviewButton } from "@/components/change/review-button";
import { useAwaitsScan } from "@/components/change/use-applied";
import { subjectPath } from "@/components/data/api";
import { useSubjectView } from "@/components/data/queries";
import { useUrlState } from "@/components/data/url-state";
import { ServerTab } from "@/components/server-files/server-tabs";
import { NamespaceForm, useIsLockedOut } from "@/components/shell/namespace-form";
import { ButtonLink } from "@/components/ui/button";
import { Page, Tabs } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Loaded, Loading } from "@/components/ui/loaded";
import { Snippet } from "@/components/ui/snippet";
import { StateBadge } from "@/components/ui/state";
import { ValuesTable } from "@/components/values/values-table";
import { isFailure } from "@/lib/kube/failure";
import type { SubjectRef } from "@/lib/kube/refs";
import { type SubjectKind, SUBJECTS } from "@/lib/kube/subject-kinds";
import type { SubjectView } from "@/lib/server/views/subject";
import { Pencil, RotateCw, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { Chain } from "./chain";
import { Details } from "./details";
import { Findings } from "./findings";
import { History } from "./history";
import { Timeline } from "./timeline";

const TITLES = {
  "": "Findings",
  timeline: "Timeline",
  values: "Values",
  history: "History",
  yaml: "YAML",
  files: "Files",
  config: "Configuration",
  log: "Log",
};
const TABS: Record<SubjectKind, (keyof typeof TITLES)[]> = {
  Addon: ["", "timeline", "yaml"],
  HelmChart: ["", "timeline", "values", "history", "yaml"],
  HelmChartConfig: ["", "timeline", "yaml"],
  Server: ["", "files", "config", "log"],
};
/** A dump holds neither the chart nor its release. */
const INFERRED_TABS = ["", "timeline"] as const;

function YamlTab({ subject }: { subject: SubjectRef }): ReactNode {
  return <Loaded query={useSubjectView(subject, "yaml")}>{({ yaml }) => <Snippet text={yaml} />}</Loaded>;
}

function ValuesTab({ subject }: { subject: SubjectRef }): ReactNode {
  return <Loaded query={useSubjectView(subject, "values")}>{(view) => <ValuesTable view={view} />}</Loaded>;
}

function Actions({ subject, chart }: { subject: SubjectRef; chart: SubjectView["chart"] }): ReactNode {
  return (
    <>
      {chart?.isManaged && (
        <ButtonLink icon={ScrollText} href={subjectPath(subject, "logs")}>
          Logs
        </ButtonLink>
      )}
      {chart?.isManaged && !chart.isInferred && (
        <ReviewButton icon={RotateCw} intent={{ type: "chart", chart: subject, action: "rerun" }}>
          Run again
        </ReviewButton>
      )}
      {SUBJECTS[subject.kind].isEditable && !chart?.isInferred && (
        <ButtonLink icon={Pencil} href={subjectPath(subject, "edit")}>
          Edit
        </ButtonLink>
      )}
    </>
  );
}

function Body({ subject, view, isFresh }: { subject: SubjectRef; view: SubjectView; isFresh: boolean }): ReactNode {
  const [wanted, setTab] = useUrlState("tab");
  const ids = view.chart?.isInferred ? INFERRED_TABS : TABS[subject.kind];
  const tabs = ids.map((id): [string, string] => [id, TITLES[id]]);
  const tab = tabs.some(([id]) => id === wanted) ? wanted : "";
  return (
    <>
      <Chain links={view.chain} />
      <Tabs label="Views" tabs={tabs} current={tab} onSelect={setTab} />
      {tab === "" && (
        <div className="grid items-start gap-5 lg:grid-cols-[minmax(0,1fr)_19rem]">
          <Findings isFresh={isFresh} report={view.report} />
          <Details subject={subject} view={view} />
        </div>
      )}
      {tab === "timeline" && <Timeline entries={view.timeline} />}
      {tab === "values" && <ValuesTab subject={subject} />}
      {tab === "history" && <History subject={subject} />}
      {tab === "yaml" && <YamlTab subject={subject} />}
      {(tab === "files" || tab === "config" || tab === "log") && <ServerTab subject={subject} tab={tab} />}
    </>
  );
}

export function SubjectPage({ subject }: { subject: SubjectRef }): ReactNode {
  const query = useSubjectView(subject);
  const view = query.error ? undefined : query.data;
  const isLockedOut = useIsLockedOut();
  const awaitsScan = useAwaitsScan(subject) && isFailure(query.error, "not-found");
  const intro = (
    <p className="flex flex-wrap gap-x-3">
      <span role="status" aria-label="State">
        {view && <StateBadge state={view.report.state} />}
      </span>
      <span>
        {subject.kind}
        {subject.namespace && ` in ${subject.namespace}`}
      </span>
      {view?.partner && <Link href={subjectPath(view.partner)}>Its {view.partner.kind}</Link>}
    </p>
  );
  return (
    <Page title={subject.name} intro={intro} actions={view && <Actions subject={subject} chart={view.chart} />}>
      {awaitsScan ? (
        <Loading what="Waiting for the server's next scan, which creates it" />
      ) : (
        <Loaded query={query}>
          {(loaded) => <Body subject={subject} view={loaded} isFresh={query.isFetchedAfterMount} />}
        </Loaded>
      )}
      {isFailure(query.error, "forbidden") && !isLockedOut && <NamespaceForm />}
    </Page>
  );
}
