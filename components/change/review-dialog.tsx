import { isServerDown, subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { usePostedView } from "@/components/data/queries";
import { store } from "@/components/data/tab-storage";
import { type Reviewed, reviewedKey } from "@/components/fork/reviewed";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Empty, Loading } from "@/components/ui/loaded";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import type { Applied } from "@/lib/change/apply";
import type { ChangeRequest, Intent } from "@/lib/change/intent";
import type { Preview } from "@/lib/change/preview";
import type { RehearsedFailure } from "@/lib/change/rehearsal/report";
import { Failure, isFailure } from "@/lib/kube/failure";
import { keyOf } from "@/lib/kube/refs";
import { keepPreviousData, useQueryClient } from "@tanstack/react-query";
import { usePathname, useRouter } from "next/navigation";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Choices, type Chosen, endangeredBy, isAgreed } from "./choices";
import { PreviewDetails } from "./preview-details";
import { RehearsalDetails } from "./rehearsal-details";
import { RunProgress, StopButton, useRun } from "./run-progress";
import { useApply } from "./use-apply";
import { useRehearsal } from "./use-rehearsal";

interface Props {
  intent: Intent;
  onClose(): void;
  /** Goes back to the step before, where there is one. */
  onBack?(): void;
  onApplied?(applied: Applied): void;
  /** Takes over when the object has changed under an edit. */
  onConflict?(): void;
  /** The change no longer fits the cluster, and asking again will not help. */
  onOutdated?(): void;
  /** Told of what the rehearsal found, and asked to show the value behind one failure. */
  onFailures?(failures: RehearsedFailure[]): void;
  onShowValue?(failure: RehearsedFailure): void;
}

/** The one review that every write passes: preview, consent, apply. */
export function ReviewDialog({
  intent,
  onClose,
  onBack,
  onApplied,
  onConflict,
  onOutdated,
  onFailures,
  onShowValue,
}: Props): ReactNode {
  const [cluster, router, pathname, client] = [useCluster(), useRouter(), usePathname(), useQueryClient()];
  const [chosen, setChosen] = useState<Chosen>({});
  const { keepOnChart, overrideOwner, forceConflicts, interrupt, clusterId, liveOnly, asFile } = chosen;
  const canBeFile = cluster.canWriteFiles && intent.type === "edit" && intent.base === undefined;
  const request: ChangeRequest = {
    intent: intent.type === "edit" ? { ...intent, keepOnChart, asFile } : intent,
    saferPolicy: chosen.saferPolicy === undefined ? "advised" : chosen.saferPolicy !== false,
    forceConflicts,
    interrupt,
    liveOnly,
    clusterId,
  };
  const query = usePostedView(
    "/preview",
    { ...request, rehearsal: false },
    { placeholderData: keepPreviousData, staleTime: Infinity },
  );
  const quick = query.error ? undefined : query.data;
  const rehearsing = useRehearsal(request, quick, query.isFetching ? 0 : query.dataUpdatedAt);
  const preview = rehearsing.preview ?? quick;
  const tellFailures = useEffectEvent(({ outcomes }: Preview) =>
    onFailures?.(outcomes.flatMap(({ rehearsal }) => rehearsal?.failures ?? [])),
  );
  useEffect(() => void (rehearsing.preview && tellFailures(rehearsing.preview)), [rehearsing.preview]);
  const isOutdated = isFailure(query.error, "conflict", "not-found");
  const tellOutdated = useEffectEvent(() => onOutdated?.());
  useEffect(() => void (isOutdated && tellOutdated()), [isOutdated]);
  // Every later preview of this review is held to the cluster of the first.
  const choose = (change: Chosen): void =>
    setChosen({ ...chosen, ...change, clusterId: clusterId ?? query.data?.clusterId });

  const apply = useApply(preview?.title ?? "", {
    // The reason for a refusal may be new, and a new preview shows it.
    onError: () => (clusterId ? void query.refetch() : choose({})),
    onSuccess(applied) {
      onClose();
      onApplied?.(applied);
      // A file can change with no new verdict on the objects that it defines.
      for (const scope of ["cluster", ...(applied.subject && applied.files ? [keyOf(applied.subject)] : [])])
        void client.invalidateQueries({ queryKey: [cluster.context, scope] });
      const destination = applied.subject
        ? subjectPath(applied.subject)
        : pathname.startsWith("/subjects/")
          ? "/"
          : pathname;
      if (destination !== pathname) router.push(cluster.url(destination));
      window.scrollTo(0, 0);
    },
  });

  const endangered = preview ? endangeredBy(preview) : [];
  const isPossible = preview && preview.writes.length > 0 && preview.problems.length === 0;
  const isAwaited = rehearsing.state === "running" || rehearsing.state === "failed";
  const loss = preview?.outcomes.some((one) => one.mayUninstall && !one.isDeletionOnly) ? "Uninstall" : "Delete";
  // A failure that is new at Apply has not been confirmed.
  const mustPass = !preview?.outcomes.some(({ rehearsal }) => rehearsal?.status === "fails");
  // A refusal's cure names the command's flags, and here the new preview offers the same choices.
  const refused =
    isFailure(apply.error, "refused") && new Failure("refused", `Nothing was written. ${apply.error.message}`);
  const isBack =
    isServerDown(apply.error) && !apply.isInDoubt && query.isSuccess && query.dataUpdatedAt > apply.submittedAt;
  const error = query.error ?? (!isBack && (refused || apply.error));
  const applying = apply.isPending ? apply.variables.fingerprint : undefined;
  const waitsForHelm = preview?.outcomes.some(({ running }) => running?.isAwaited);
  const run = useRun(applying);
  const keepForFork = (): void =>
    store(
      reviewedKey(cluster.context),
      preview?.subject && ({ title: preview.title, intent, name: preview.subject.name } satisfies Reviewed),
    );

  const footer = (
    <>
      {/* Beside the button that they unlock, however long the preview is. A choice that led to a problem can be taken back. */}
      {query.data &&
        (isPossible ||
          keepOnChart ||
          liveOnly ||
          asFile ||
          forceConflicts ||
          chosen.saferPolicy ||
          query.data.saferPolicy) && (
          <Choices preview={preview ?? query.data} chosen={chosen} canBeFile={canBeFile} onChange={choose} />
        )}
      {/* The rehearsal's own section may be out of sight, and Apply must not be off for no reason. */}
      {isAwaited && (
        <>
          {rehearsing.state === "running" && (
            <p className="mr-auto self-center">
              <StateBadge state="working">Rehearsing…</StateBadge>
            </p>
          )}
          <Button onClick={rehearsing.skip}>Skip the rehearsal</Button>
        </>
      )}
      {/* A quick apply gets no Stop: a double click could leave it half made. */}
      {applying && (waitsForHelm || run?.charts[0]) ? (
        <StopButton fingerprint={applying} />
      ) : (
        <Button disabled={apply.isPending} onClick={onBack ?? onClose}>
          {onBack ? "Back" : "Cancel"}
        </Button>
      )}
      <Button
        look={endangered.length > 0 ? "danger" : "primary"}
        disabled={
          !isPossible ||
          !isAgreed(preview, chosen) ||
          query.isFetching ||
          isAwaited ||
          apply.isPending ||
          apply.isInDoubt
        }
        onClick={() =>
          preview &&
          apply.mutate({
            ...request,
            ...rehearsing.fields,
            mustPass,
            fingerprint: preview.fingerprint,
            overrideOwner,
            allowMissingServers: chosen.allowMissingServers,
            allowUninstall: endangered,
          })
        }
      >
        {apply.isPending
          ? waitsForHelm
            ? "Waiting for Helm…"
            : "Applying…"
          : `${endangered.length > 0 ? `${loss} and apply` : "Apply"}${preview ? ` to ${preview.cluster}` : ""}`}
      </Button>
    </>
  );
  return (
    <Dialog title={`Review${preview ? `: ${preview.title}` : ""}`} onClose={onClose} footer={footer}>
      {error && (
        <FailureNotice
          error={error}
          action={
            asFile && query.error ? (
              <Button onClick={() => choose({ asFile: false })}>Do without a file</Button>
            ) : onConflict && isFailure(query.error, "conflict") ? (
              <Button onClick={onConflict}>Compare the two</Button>
            ) : (
              query.error &&
              !isOutdated &&
              !isFailure(error, "invalid", "refused") && <Button onClick={() => query.refetch()}>Try again</Button>
            )
          }
        />
      )}
      {apply.isInDoubt && (
        <Notice tone="warning" title="The change may have been applied.">
          Its reply was lost. Refloat keeps asking, also if you close this.
        </Notice>
      )}
      {isBack && (
        <Notice tone="warning" title="The connection broke during Apply, and is back.">
          This review is new: it shows what is left to do.
        </Notice>
      )}
      {run && run.charts.length > 0 && (
        <RunProgress title="Running one chart at a time. This goes on if you close the dialog." run={run} />
      )}
      {query.isPending && <Loading what="Checking with the API server" />}
      {preview?.problems.map((problem) => (
        <Notice key={problem} tone="error" title={problem} />
      ))}
      {preview?.writes.length === 0 && (
        <Empty title="There is nothing to change">
          {preview.notes.map(({ text }) => text).join(" ") || "The cluster already is as this asks."}
        </Empty>
      )}
      {preview && preview.writes.length > 0 && (
        <PreviewDetails preview={preview} onFork={keepForFork}>
          <RehearsalDetails outcomes={preview.outcomes} {...{ rehearsing, onShowValue }} />
        </PreviewDetails>
      )}
    </Dialog>
  );
}
