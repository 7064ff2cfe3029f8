import { withQuery } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { Diff } from "@/components/ui/diff";
import { FileButton } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { StateBadge } from "@/components/ui/state";
import type { Outcome } from "@/lib/change/outcome";
import type { Rehearsal, RehearsedChange, RehearsedFailure } from "@/lib/change/rehearsal/report";
import { changesHeadingOf } from "@/lib/helm/failed-run";
import { formatPath } from "@/lib/kube/json";
import { describeRef, pathOf } from "@/lib/kube/refs";
import { type ReactNode, useState } from "react";
import type { Rehearsing } from "./use-rehearsal";

/** Opens the editor at the value behind a failure. */
type ShowValue = (failure: RehearsedFailure) => void;

const VERBS = { create: "Create", change: "Change", delete: "Delete" };
/** With more changes than this, their diffs start folded. */
const FEW_CHANGES = 3;

function Change({ change, startsOpen }: { change: RehearsedChange; startsOpen: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const title = `${VERBS[change.action]} ${describeRef(change)}`;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className={`wrap-anywhere ${change.isVital ? "font-semibold text-bad" : ""}`}>
        {title}
        {change.isVital && ", with its data"}
      </summary>
      {isOpen && change.diff.length > 0 && (
        <div className="my-1.5">
          <Diff lines={change.diff} label={title} />
        </div>
      )}
    </details>
  );
}

function Fault({ failure, onShowValue }: { failure: RehearsedFailure; onShowValue?: ShowValue }): ReactNode {
  const { code, summary, error, value } = failure;
  const action = value && onShowValue && <Button onClick={() => onShowValue(failure)}>Go to the line</Button>;
  return (
    <Notice tone="error" title={summary} action={action}>
      {value && (
        <p>
          It comes from <code className="wrap-anywhere">{formatPath(value.path)}</code>
          {value.layer && `, set in ${value.layer}`}.
        </p>
      )}
      <details>
        <summary className="text-soft">Helm&apos;s error ({code})</summary>
        <Snippet text={error} />
      </details>
    </Notice>
  );
}

function Result({ rehearsal, onShowValue }: { rehearsal: Rehearsal; onShowValue?: ShowValue }): ReactNode {
  const { status, summary, cure, basis, changes, failures, unchecked, remarks, adoption } = rehearsal;
  const isLoss = changes.some(({ isVital }) => isVital);
  // A green tick only where all was checked.
  const state =
    status === "fails" || isLoss ? "stuck" : status === "skipped" || unchecked.length > 0 ? "unknown" : "healthy";
  return (
    <>
      <StateBadge state={state}>
        <span className="font-medium text-ink">{summary}</span>
      </StateBadge>
      {cure && <p className="text-soft">{cure}</p>}
      {failures.map((failure, i) => (
        <Fault key={i} {...{ failure, onShowValue }} />
      ))}
      {adoption && (
        <p>
          {adoption.text}{" "}
          <Link
            href={withQuery("/adopt", { release: pathOf(adoption.release), objects: adoption.objects.join("\n") })}
            className="link font-medium"
          >
            Adopt →
          </Link>
        </p>
      )}
      {failures.length > 0 && changes.length > 0 && <p className="font-medium">{changesHeadingOf(failures)}</p>}
      <div className="space-y-1 empty:hidden">
        {changes.map((change, i) => (
          <Change key={i} change={change} startsOpen={change.action === "change" && changes.length <= FEW_CHANGES} />
        ))}
      </div>
      {remarks.map((remark) => (
        <p key={remark} className="wrap-anywhere">
          {remark}
        </p>
      ))}
      {unchecked.map((text) => (
        <p key={text} className="wrap-anywhere text-soft">
          <b className="font-medium">Not checked:</b> {text}
        </p>
      ))}
      {basis && <p className="text-xs text-soft">Rehearsed with {basis}.</p>}
    </>
  );
}

/** What the Jobs of a change do to the cluster. It follows the rest of the review. */
export function RehearsalDetails({
  outcomes,
  rehearsing,
  onShowValue,
}: {
  outcomes: Outcome[];
  rehearsing: Rehearsing;
  onShowValue?: ShowValue;
}): ReactNode {
  const { state, progress, error, resume, giveChart } = rehearsing;
  const rehearsed = outcomes.flatMap(({ chart, rehearsal }) => (rehearsal ? [{ chart, rehearsal }] : []));
  if (rehearsed.length === 0) return null;
  return (
    <section aria-label="What changes in the cluster?" className="space-y-2 rounded-lg border px-3 py-2.5">
      <h3 className="font-medium">What changes in the cluster?</h3>
      {error !== undefined && <FailureNotice error={error} />}
      {state !== "done" ? (
        <div className="flex flex-wrap items-center justify-between gap-2">
          <p role="status">
            <StateBadge state={state === "running" ? "working" : "unknown"}>
              {state === "running"
                ? `${progress ?? "Rehearsing"}…`
                : "Not rehearsed. Helm may fail, or delete something."}
            </StateBadge>
          </p>
          {state !== "running" && <Button onClick={resume}>Rehearse</Button>}
        </div>
      ) : (
        rehearsed.map(({ chart, rehearsal }) => (
          <div key={pathOf(chart)} className="space-y-2">
            {rehearsed.length > 1 && <h4 className="pt-1 font-medium">{chart.name}</h4>}
            <Result {...{ rehearsal, onShowValue }} />
            {rehearsal.needsChart && rehearsed.length === 1 && (
              <FileButton accept=".tgz,.gz" onFile={giveChart}>
                Rehearse with a .tgz
              </FileButton>
            )}
          </div>
        ))
      )}
    </section>
  );
}
