import { Diff } from "@/components/ui/diff";
import { Notice } from "@/components/ui/notice";
import { StateIcon } from "@/components/ui/state";
import { StepText } from "@/components/ui/steps";
import type { Outcome } from "@/lib/change/outcome";
import type { Preview, WritePreview } from "@/lib/change/preview";
import type { State } from "@/lib/diagnose/finding";
import { describeHeld, type HeldField } from "@/lib/helm/conflicts";
import { groupBy, uniqueBy } from "@/lib/kube/collections";
import { describeRef, type SubjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { ReactNode } from "react";

const VERBS = { create: "Create", patch: "Change", delete: "Delete" };

function Line({ state, children }: { state: State; children: ReactNode }): ReactNode {
  return (
    <div className="flex gap-2">
      <StateIcon state={state} className="mt-0.5" />
      <div className="min-w-0 flex-1 space-y-1.5">{children}</div>
    </div>
  );
}

function Question({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="grid gap-x-4 gap-y-1 px-3 py-2.5 sm:grid-cols-[9.5rem_1fr]">
      <h3 className="font-medium">{title}</h3>
      <div className="min-w-0 space-y-2">{children}</div>
    </section>
  );
}

function Lasting({
  writes,
  subject,
  onFork,
}: {
  writes: WritePreview[];
  subject?: SubjectRef;
  onFork(): void;
}): ReactNode {
  const fields = writes.flatMap(({ durability }) => durability.fields);
  const ways = uniqueBy(
    writes.flatMap(({ durability }) => durability.lastingWay ?? []),
    ({ text, command }) => `${text}${command}`,
  );
  const groups = [...groupBy(fields, ({ fate, by }) => `${fate}${by}`).values()];
  return (
    <>
      {groups.length === 0 && <Line state="healthy">There is nothing that could revert.</Line>}
      {groups.map((group) => {
        const [{ fate, by, when }] = group;
        const names = listOf([...new Set(group.map(({ field }) => field))]);
        return (
          <Line key={`${fate}${by}`} state={fate === "lasts" ? "healthy" : "warning"}>
            <p>
              <b className="font-medium">
                {fate === "lasts" ? "Lasts" : fate === "reverts" ? "Reverts" : "May revert"}:
              </b>{" "}
              {names}
              {fate === "lasts" ? "." : `, by ${by}, ${when}.`}
            </p>
          </Line>
        );
      })}
      {ways.map((way, i) => (
        <StepText key={i} step={way} subject={subject} onLeave={way.tool === "fork" ? onFork : undefined} />
      ))}
    </>
  );
}

function Owners({ writes }: { writes: WritePreview[] }): ReactNode {
  const claimed = writes.filter(({ owner, addon }) => owner ?? addon);
  if (claimed.length === 0)
    return <Line state="healthy">No other tool manages {writes.length > 1 ? "these objects" : "it"}.</Line>;
  return claimed.map(({ object, owner, addon }, i) => (
    <Line key={i} state={!owner ? "healthy" : owner.stance === "refuse" ? "stuck" : "warning"}>
      {owner
        ? `${describeRef(object)} is managed by ${owner.description}. ${owner.advice}`
        : `${describeRef(object)} comes from the Addon ${addon}.`}
    </Line>
  ));
}

function HeldFields({ heading, fields = [] }: { heading: string; fields?: HeldField[] }): ReactNode {
  if (fields.length === 0) return null;
  return (
    <>
      <p>{heading}</p>
      <ul className="list-disc pl-5 wrap-anywhere">
        {fields.map((field, i) => (
          <li key={i}>{describeHeld(field)}</li>
        ))}
      </ul>
    </>
  );
}

/** A green tick means that it was checked, and that nothing is in the way. */
function stateOf({ action, mayUninstall, conflicts, overwrites, rehearsal, unchecked = [] }: Outcome): State {
  if (mayUninstall || conflicts) return "stuck";
  if (action === "blocked" || overwrites || rehearsal?.status === "fails") return "warning";
  return action === "unknown" || unchecked.length > 0 ? "unknown" : "healthy";
}

function Next({ outcome }: { outcome: Outcome }): ReactNode {
  const { summary, ifItFails, deletes, mayUninstall, wayOut, running, unchecked = [] } = outcome;
  return (
    <>
      {running && <Line state="warning">{running.text}</Line>}
      <Line state={stateOf(outcome)}>
        <p className={mayUninstall ? "font-medium text-bad" : ""}>{summary}</p>
        <HeldFields heading="In the way:" fields={outcome.conflicts} />
        <HeldFields heading="Helm overwrites:" fields={outcome.overwrites} />
        {deletes.length > 0 && (
          <>
            <p>The {outcome.isPrune ? "server" : outcome.isDeletionOnly ? "upgrade" : "uninstall"} deletes:</p>
            <ul className="list-disc pl-5">
              {deletes.map(({ kind, name, isVital }, i) => (
                <li key={i} className={isVital ? "font-semibold" : ""}>
                  {kind} {name}
                </li>
              ))}
            </ul>
          </>
        )}
        {ifItFails && <p className="text-soft">{ifItFails}</p>}
        {unchecked.map((text) => (
          <p key={text}>Not checked: {text}</p>
        ))}
        {wayOut && <StepText step={wayOut} />}
      </Line>
    </>
  );
}

function Change({
  write: { operation, object, diff },
  startsRun,
}: {
  write: WritePreview;
  startsRun: boolean;
}): ReactNode {
  return (
    <div className="space-y-1.5">
      <h3 className="font-medium wrap-anywhere">
        {VERBS[operation]} {describeRef(object)}
        {operation === "delete" && object.name.startsWith("helm-install-") && startsRun && (
          <span className="font-normal text-soft">, so that the controller makes a new one</span>
        )}
      </h3>
      {diff.length > 0 && <Diff lines={diff} label={`Changes to ${describeRef(object)}`} />}
    </div>
  );
}

/** Folded, unless it holds more than the file's own diff has shown. */
function ChangeByFile({ write: { operation, object, diff, byFile } }: { write: WritePreview }): ReactNode {
  return (
    <details open={byFile === "side-effect"} className="space-y-1.5">
      <summary className="cursor-pointer font-medium">
        The server will {VERBS[operation].toLowerCase()} {describeRef(object)}
      </summary>
      {byFile === "side-effect" && (
        <Line state="warning">It applies the whole file, and so does more than you changed.</Line>
      )}
      <Diff lines={diff} label={`Changes to ${describeRef(object)}`} />
    </details>
  );
}

/** The diff, and the three questions that every preview answers. */
export function PreviewDetails({
  preview: { writes, outcomes, notes, subject },
  onFork,
  children,
}: {
  preview: Preview;
  /** The user is leaving for the Fork page. */
  onFork(): void;
  children?: ReactNode;
}): ReactNode {
  const fails = outcomes.some(({ rehearsal }) => rehearsal?.status === "fails");
  return (
    <>
      {fails && children}
      {writes
        .filter(({ byFile }) => !byFile)
        .map((write, i) => (
          <Change key={i} write={write} startsRun={outcomes.some(({ action }) => action !== "nothing")} />
        ))}
      {writes
        .filter(({ byFile }) => byFile)
        .map((write, i) => (
          <ChangeByFile key={i} write={write} />
        ))}
      <div className="divide-y rounded-lg border">
        <Question title="Will it last?">
          <Lasting writes={writes} subject={subject} onFork={onFork} />
        </Question>
        <Question title="Whose is it?">
          <Owners writes={writes} />
        </Question>
        <Question title="What happens next?">
          {outcomes.length === 0 && <Line state="healthy">This starts no Job.</Line>}
          {outcomes.map((outcome, i) => (
            <Next key={i} outcome={outcome} />
          ))}
        </Question>
      </div>
      {!fails && children}
      {notes.map((note, i) => (
        <Notice key={i} tone={note.isWarning ? "warning" : "info"}>
          <StepText step={note} subject={subject} />
        </Notice>
      ))}
    </>
  );
}
