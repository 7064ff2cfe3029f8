"use client";

import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useSubjectView } from "@/components/data/queries";
import { setUrlParameters } from "@/components/data/url-state";
import { Timeline } from "@/components/subject/timeline";
import { Button } from "@/components/ui/button";
import { Page } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import type { SubjectRef } from "@/lib/kube/refs";
import type { LogSource, LogsView } from "@/lib/server/views/logs";
import type { SubjectView } from "@/lib/server/views/subject";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { logAskedFor } from "./attempt";
import { LogViewer } from "./log-viewer";

function idOf({ pod, container = "" }: Pick<LogSource, "pod" | "container">): string {
  return `${pod}/${container}`;
}

function Logs({
  subject,
  view,
  timeline,
}: {
  subject: SubjectRef;
  view: LogsView;
  timeline: SubjectView["timeline"];
}): ReactNode {
  const [parameters, { url }] = [useSearchParams(), useCluster()];
  const { sources } = view;
  const { source, attempt, gone } = logAskedFor(view, parameters);
  const place = attempt && { pod: attempt.log.pod, container: attempt.log.container, attempt: String(attempt.number) };
  const choose = (chosen: LogSource | undefined, isPrevious = false): void => {
    window.history.replaceState(null, "", window.location.href.split("#")[0]);
    setUrlParameters({
      hook: undefined,
      attempt: undefined,
      pod: chosen?.pod,
      container: chosen?.container,
      previous: isPrevious ? "true" : undefined,
    });
  };

  return (
    <>
      {gone && (
        <Notice>
          That {gone} is gone{source && ", so this is the newest log"}.
        </Notice>
      )}
      {source && (
        <div className="flex flex-wrap gap-2">
          <select
            aria-label="Pod"
            className="max-w-full control"
            value={idOf(source)}
            onChange={({ target }) => choose(sources.find((one) => idOf(one) === target.value))}
          >
            {sources.map((one) => (
              <option key={idOf(one)} value={idOf(one)}>
                {one.label}: {one.pod}
              </option>
            ))}
          </select>
          {source.attempts.length > 1 && (
            <Button aria-pressed={attempt?.log.previous} onClick={() => choose(source, !attempt?.log.previous)}>
              Previous attempt
            </Button>
          )}
        </div>
      )}
      {attempt ? (
        <LogViewer
          key={`${idOf(attempt.log)}/${attempt.log.previous}/${gone}`}
          address={url(subjectPath(subject, "logs"), { ...place, previous: attempt.log.previous || undefined })}
          isLinked={!gone}
          url={url(`/api${subjectPath(subject, "log")}`, {
            pod: attempt.log.pod,
            container: attempt.log.container,
            previous: attempt.log.previous,
          })}
          version={attempt.version}
          fileName={`${attempt.log.pod}${attempt.log.previous ? ".previous" : ""}.log`}
          isRunning={attempt.isRunning}
        />
      ) : (
        <>
          <Notice
            title={
              source
                ? "This pod has not started, so it has no log. These are its Events."
                : `${view.gap ?? "There is no pod, so there is no log."} These are its Events.`
            }
          />
          <Timeline entries={timeline.filter(({ about }) => !source || about.endsWith(source.pod))} />
        </>
      )}
    </>
  );
}

export function LogsPage({ subject }: { subject: SubjectRef }): ReactNode {
  const view = useSubjectView(subject).data;
  const intro = (
    <p className="flex flex-wrap gap-x-3">
      <span role="status" aria-label="State">
        {view && <StateBadge state={view.report.state} />}
      </span>
      <Link href={subjectPath(subject)}>Back to {subject.name}</Link>
    </p>
  );
  return (
    <Page title={`Logs of ${subject.name}`} intro={intro}>
      <div className="space-y-2">
        <Loaded query={useSubjectView(subject, "logs")}>
          {(logs) => <Logs subject={subject} view={logs} timeline={view?.timeline ?? []} />}
        </Loaded>
      </div>
    </Page>
  );
}
