import { ReviewButton } from "@/components/change/review-button";
import { subjectPath } from "@/components/data/api";
import { ButtonLink } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { StateIcon } from "@/components/ui/state";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import type { SubjectView } from "@/lib/server/views/subject";
import type { ReactNode } from "react";

function Box({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="space-y-2 p-3">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}

/** The side column: settings, workloads, hooks, and the rarer actions. */
export function Details({
  subject,
  view: { facts, workloads, hooks, chart, partner },
}: {
  subject: SubjectRef;
  view: SubjectView;
}): ReactNode {
  if (facts.length + workloads.length === 0) return null;
  return (
    <div className="min-w-0 divide-y card">
      <Box title="Settings">
        <dl className="space-y-1.5">
          {facts.map(([label, value]) => (
            <div key={label} className="flex flex-wrap justify-between gap-x-3">
              <dt className="text-soft">{label}</dt>
              <dd className="min-w-0 wrap-anywhere">{value}</dd>
            </div>
          ))}
        </dl>
      </Box>
      {workloads.length > 0 && (
        <Box title="Workloads">
          {workloads.map((workload) => (
            <p key={keyOf(workload)} className="flex gap-2">
              <StateIcon state={workload.isReady ? "healthy" : "warning"} className="mt-0.5" />
              <span className="min-w-0 flex-1">
                {workload.kind} {workload.name}
              </span>
              <span className="shrink-0 text-soft">
                {workload.ready}/{workload.wanted} ready
              </span>
            </p>
          ))}
        </Box>
      )}
      {hooks.length > 0 && (
        <Box title="Hooks">
          {hooks.map(({ kind, name, events, phase }) => (
            <p key={kind + name}>
              {kind === "Job" || kind === "Pod" ? (
                <Link href={subjectPath(subject, "logs")} query={{ hook: name }}>
                  {name}
                </Link>
              ) : (
                `${kind} ${name}`
              )}
              <span className={`block text-xs ${phase === "Failed" ? "text-bad" : "text-soft"}`}>
                {events.join(", ")}: {phase.toLowerCase() || "not run"}
              </span>
            </p>
          ))}
        </Box>
      )}
      {chart && !chart.isDeleting && !chart.isInferred && (
        <Box title="More">
          <div className="-mx-1 flex flex-col items-start *:border-0 *:px-1 *:font-normal">
            {!partner && (
              <ButtonLink look="quiet" href={subjectPath({ ...subject, kind: "HelmChartConfig" }, "edit")}>
                Add a HelmChartConfig
              </ButtonLink>
            )}
            {chart.isPackaged && (
              <ButtonLink look="quiet" href="/fork" query={{ name: subject.name }}>
                Fork this packaged chart
              </ButtonLink>
            )}
            {chart.isManaged && (
              <ReviewButton look="quiet" intent={{ type: "chart", chart: subject, action: "unmanage" }}>
                Stop managing it
              </ReviewButton>
            )}
            <ReviewButton look="quiet" intent={{ type: "chart", chart: subject, action: "keep-release" }}>
              Delete it{chart.hasRelease && ", but keep its release"}
            </ReviewButton>
          </div>
        </Box>
      )}
    </div>
  );
}
