import { type ChosenFix, FixDialog } from "@/components/change/fix-dialog";
import { subjectPath, withQuery } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useUrlState } from "@/components/data/url-state";
import { EditFileButton, filePath } from "@/components/server-files/file-link";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Quote } from "@/components/ui/quote";
import { CopyButton } from "@/components/ui/snippet";
import { StateIcon } from "@/components/ui/state";
import { Steps } from "@/components/ui/steps";
import type { Evidence } from "@/lib/diagnose/finding";
import type { Report, ReportedFinding } from "@/lib/inspect/report";
import type { SubjectRef } from "@/lib/kube/refs";
import { isSubjectKind, SUBJECTS } from "@/lib/kube/subject-kinds";
import { Info, Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import { findingAsMarkdown } from "./markdown";

function addressOf({ log, field, file }: Evidence, subject: SubjectRef): string | undefined {
  if (file) return filePath(file);
  if (log)
    return withQuery(`${subjectPath(subject, "logs")}#L${log.line}`, {
      pod: log.pod,
      container: log.container,
      attempt: log.attempt,
      previous: log.previous || undefined,
    });
  const kind = field?.object.kind ?? "";
  if (!field || !isSubjectKind(kind)) return undefined;
  const object = { ...field.object, kind };
  return SUBJECTS[kind].isEditable
    ? withQuery(subjectPath(object, "edit"), { field: field.path.slice(0, 2).join(".") })
    : `${subjectPath(object)}?tab=yaml`;
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="grid gap-x-4 gap-y-1 sm:grid-cols-[5.5rem_minmax(0,1fr)]">
      <h3 className="font-medium text-soft">{title}</h3>
      <div className="min-w-0 space-y-2.5">{children}</div>
    </div>
  );
}

function Finding({
  report,
  finding,
  onFix,
}: {
  report: Report;
  finding: ReportedFinding;
  onFix(fix: ChosenFix): void;
}): ReactNode {
  const { code, severity, summary, evidence, why, steps, fixes, blockedBy, cycle } = finding;
  const stepList = steps.length > 0 && <Steps steps={steps} subject={report} />;
  const areStepsFirst = fixes.some(({ followsSteps }) => followsSteps);
  const { readOnly } = useCluster();
  const isFirst = finding === report.findings[0] && severity !== "info";
  return (
    <article className="card">
      <div className="flex flex-wrap items-start gap-x-2.5 gap-y-1 border-b px-4 py-3">
        {severity === "info" ? (
          <Info aria-hidden className="mt-1 size-4 shrink-0 text-soft" />
        ) : (
          <StateIcon state={severity === "error" ? "stuck" : "warning"} className="mt-1" />
        )}
        <div className="min-w-0 flex-1 basis-56">
          <h2 className="text-base font-semibold">{summary}</h2>
          <p className="text-xs text-soft">
            {severity} ·{" "}
            <Link href={`/causes#${code}`} className="link font-mono">
              {code}
            </Link>
          </p>
        </div>
        <CopyButton text={() => findingAsMarkdown(report, finding)} label="Copy as Markdown" showsLabel />
      </div>
      <div className="space-y-4 p-4">
        {blockedBy && (
          <Part title="Waits for">
            <p>
              <Link href={subjectPath(blockedBy)} className="link font-medium">
                {blockedBy.kind} {blockedBy.name}
              </Link>
              {cycle &&
                `. These wait for one another: ${[...cycle, report].map(({ name }) => name).join(" → ")}. Break the cycle at one of them.`}
            </p>
          </Part>
        )}
        <Part title="Evidence">
          {evidence.map((one, i) => {
            const address = addressOf(one, report);
            const source = address ? <Link href={address}>{one.source}</Link> : one.source;
            return <Quote key={i} source={source} text={one.text} />;
          })}
        </Part>
        <Part title="Why">
          <p>{why}</p>
        </Part>
        {fixes.length + steps.length > 0 && (
          <Part title="What to do">
            <EditFileButton finding={finding} isFirst={isFirst && fixes.length === 0} />
            {areStepsFirst && stepList}
            {fixes.length > 0 && (
              <div className="flex flex-wrap gap-2">
                {fixes.map((fix, i) => (
                  <Button
                    key={fix.id}
                    look={isFirst && i === 0 ? "primary" : "plain"}
                    icon={i === 0 ? Wrench : undefined}
                    disabled={Boolean(readOnly)}
                    onClick={() => onFix({ ...fix, code })}
                  >
                    {fix.label}
                  </Button>
                ))}
              </div>
            )}
            {fixes.length > 0 && readOnly && <p className="text-xs text-soft">{readOnly}</p>}
            {!areStepsFirst && stepList}
          </Part>
        )}
      </div>
    </article>
  );
}

export function Findings({ report, isFresh }: { report: Report; isFresh: boolean }): ReactNode {
  const { kind, namespace, name, state, findings, activity, unchecked } = report;
  const [asked, setAsked] = useUrlState("fix");
  const [first] = findings;
  // The dialog keeps its fix, even if the findings change under it.
  const [fix, setFix] = useState<ChosenFix>();
  // A report from an earlier visit is shown until the new one is in, and its fix may be another.
  const [isAnswered, setAnswered] = useState(false);
  if (asked && isFresh && !isAnswered) {
    setAnswered(true);
    setFix(first?.fixes[0] && { ...first.fixes[0], code: first.code });
  }
  const gaps = unchecked.filter((note) => note !== activity);
  return (
    <div className="min-w-0 space-y-4">
      {state === "healthy" && (
        <Notice tone="good" title="Nothing is wrong.">
          {SUBJECTS[kind].proof}
        </Notice>
      )}
      {state === "working" && <Notice title={activity}>This page follows it by itself.</Notice>}
      {state === "unknown" && <Notice title="Refloat cannot tell how this is doing.">{activity}</Notice>}
      {findings.map((finding) => (
        <Finding key={finding.code} report={report} finding={finding} onFix={setFix} />
      ))}
      {gaps.length > 0 && (
        <Notice title="What could not be checked">
          {gaps.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Notice>
      )}
      {fix && (
        <FixDialog
          subject={{ kind, namespace, name }}
          fix={fix}
          onClose={() => (setFix(undefined), setAsked(undefined))}
        />
      )}
    </div>
  );
}
