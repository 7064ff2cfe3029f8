import { useCluster } from "@/components/data/cluster";
import { store, useStored } from "@/components/data/tab-storage";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { StepText } from "@/components/ui/steps";
import type { Applied } from "@/lib/change/apply";
import type { FileResult } from "@/lib/change/files/follow";
import { describeRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { undoVerbOf } from "@/lib/kube/undo-title";
import { useIsMutating } from "@tanstack/react-query";
import { Undo2, X } from "lucide-react";
import dynamic from "next/dynamic";
import { type ReactNode, useState } from "react";
import { LiveStates } from "./live-states";
import { RunProgress, StopButton, useRun } from "./run-progress";
import { useApplied } from "./use-applied";
import { APPLY_KEY, lastWriteKey, type Written } from "./written";

const ReviewDialog = dynamic(() => import("./review-dialog").then((module) => module.ReviewDialog));

function Details({ applied, title }: { applied: Applied; title: string }): ReactNode {
  const { failure, done, left, watchFirst, losses = [], stillStuck = [], files = [] } = applied;
  const written = done.map(({ object }) => describeRef(object));
  return (
    <>
      {losses.map(({ command }) => command && <Snippet key={command} text={command} />)}
      {losses.length > 0 && <p>This followed: {title}.</p>}
      {watchFirst && (
        <p className="flex flex-wrap items-center gap-x-2">
          Undo this if it does not stay ready: <LiveStates charts={[watchFirst]} />
        </p>
      )}
      {failure && (
        <>
          <p>
            {failure.message} {failure.cure}
          </p>
          <p>Written: {listOf(written, Infinity)}.</p>
          {left.length > 0 && <p>Not done: {listOf(left.map(describeRef), Infinity)}.</p>}
        </>
      )}
      {files.map(({ path, text, command }) => (
        <StepText key={path} step={{ text, command }} />
      ))}
      {stillStuck.map((line) => (
        <p key={line}>Stuck, as it was before its job image changed: {line}</p>
      ))}
    </>
  );
}

interface Props {
  written: Written;
  onDismiss(): void;
  onUndo(sealed: string): void;
}

/** For an apply that is under way, or whose reply was lost. */
function Unanswered({
  written: { title, fingerprint },
  isUnknown,
  dismiss,
}: {
  written: Written;
  isUnknown: boolean;
  dismiss: ReactNode;
}): ReactNode {
  const run = useRun(fingerprint);
  const isApplying = useIsMutating({ mutationKey: APPLY_KEY }) > 0;
  if (run)
    return <RunProgress title={`Under way: ${title}`} run={run} action={<StopButton fingerprint={fingerprint} />} />;
  if (isApplying) return null;
  return (
    <Notice tone="warning" title={`No reply yet: ${title}`} action={dismiss}>
      <p>
        {isUnknown
          ? "Refloat's server has no record of it. Review the change again: the diff shows what is left to do."
          : "It may still be under way, or have been applied. Refloat keeps asking."}
      </p>
    </Notice>
  );
}

function Banner({ written, onDismiss, onUndo }: Props): ReactNode {
  const { title, isUndoRefused } = written;
  const { applied, isUnknown } = useApplied(written);
  const dismiss = <Button look="quiet" icon={X} aria-label="Dismiss" onClick={onDismiss} />;
  if (!applied) return <Unanswered written={written} isUnknown={isUnknown} dismiss={dismiss} />;
  const { failure, left, undo, losses = [], files = [] } = applied;
  const isAnyFile = (...states: FileResult["state"][]): boolean => files.some(({ state }) => states.includes(state));
  const isPending = isAnyFile("waiting", "restart", "late", "failed");
  const isBad = failure || losses.length > 0 || isAnyFile("failed");
  if (isUndoRefused && !isBad && !isAnyFile("restart")) return null;
  const actions = (
    <>
      {undo && !isUndoRefused && (
        <Button icon={Undo2} onClick={() => onUndo(undo)}>
          {undoVerbOf(title)}
        </Button>
      )}
      {dismiss}
    </>
  );
  return (
    <Notice
      tone={isBad ? "error" : isAnyFile("late") ? "warning" : isPending ? "info" : "good"}
      title={
        losses.map(({ text }) => text).join("\n") ||
        `${left.length > 0 ? "Stopped part way" : failure ? "Stopped" : isPending ? "Written" : "Applied"}: ${title}`
      }
      action={actions}
    >
      <Details applied={applied} title={title} />
    </Notice>
  );
}

/** What this tab last wrote and what came of it, with the way to take it back. */
export function LastWrite(): ReactNode {
  const key = lastWriteKey(useCluster().context);
  const written = useStored<Written>(key);
  const [undoing, setUndoing] = useState<string>();
  return (
    <>
      {written && <Banner written={written} onDismiss={() => store(key, undefined)} onUndo={setUndoing} />}
      {undoing && (
        <ReviewDialog
          intent={{ type: "undo", sealed: undoing }}
          onClose={() => setUndoing(undefined)}
          onOutdated={() => store(key, written && { ...written, isUndoRefused: true })}
        />
      )}
    </>
  );
}
