import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { usePostedView } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Empty, Loading } from "@/components/ui/loaded";
import { FailureNotice, Notice } from "@/components/ui/notice";
import type { Applied } from "@/lib/change/apply";
import type { ChangeRequest, Intent } from "@/lib/change/intent";
import type { Preview } from "@/lib/change/preview";
import { isFailure } from "@/lib/kube/failure";
import { keepPreviousData, useQueryClient } from "@tanstack/react-query";
import { usePathname, useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { Choices, type Chosen, endangeredBy, isAgreed } from "./choices";
import { PreviewDetails } from "./preview-details";
import { RunProgress } from "./run-progress";
import { useApply } from "./use-apply";

interface Props {
  intent: Intent;
  onClose(): void;
  /** Goes back to the step before, where there is one. */
  onBack?(): void;
  onApplied?(applied: Applied): void;
  /** Takes over when the object has changed under an edit. */
  onConflict?(): void;
}

/** The one review that every write passes: preview, consent, apply. */
export function ReviewDialog({ intent, onClose, onBack, onApplied, onConflict }: Props): ReactNode {
  const [cluster, router, pathname, client] = [useCluster(), useRouter(), usePathname(), useQueryClient()];
  const [chosen, setChosen] = useState<Chosen>({});
  const { keepOnChart, overrideOwner, forceConflicts, interrupt, clusterId } = chosen;
  const request: ChangeRequest = {
    intent: intent.type === "edit" ? { ...intent, keepOnChart } : intent,
    saferPolicy: chosen.saferPolicy === undefined ? "advised" : chosen.saferPolicy !== false,
    forceConflicts,
    interrupt,
    clusterId,
  };
  const query = usePostedView<Preview>("/preview", request, { placeholderData: keepPreviousData, staleTime: Infinity });
  const preview = query.error ? undefined : query.data;
  // Every later preview of this review is held to the cluster of the first.
  const choose = (change: Chosen): void =>
    setChosen({ ...chosen, ...change, clusterId: clusterId ?? query.data?.clusterId });

  const apply = useApply(preview?.title ?? "", {
    // The reason for a refusal may be new, and a new preview shows it.
    onError: () => (clusterId ? void query.refetch() : choose({})),
    onSuccess(applied) {
      onClose();
      onApplied?.(applied);
      void client.invalidateQueries({ queryKey: [cluster.context, "cluster"] });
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
  const error = query.error ?? apply.error;

  const footer = (
    <>
      {/* Beside the button that they unlock, however long the preview is. A choice that led to a problem can be taken back. */}
      {query.data && (isPossible || keepOnChart || forceConflicts || chosen.saferPolicy || query.data.saferPolicy) && (
        <Choices preview={query.data} chosen={chosen} onChange={choose} />
      )}
      <Button onClick={onBack ?? onClose}>{onBack ? "Back" : "Cancel"}</Button>
      <Button
        look={endangered.length > 0 ? "danger" : "primary"}
        disabled={!isPossible || !isAgreed(preview, chosen) || query.isFetching || apply.isPending}
        onClick={() =>
          preview &&
          apply.mutate({ ...request, fingerprint: preview.fingerprint, overrideOwner, allowUninstall: endangered })
        }
      >
        {apply.isPending
          ? preview?.outcomes.some(({ running }) => running?.isAwaited)
            ? "Waiting for Helm…"
            : "Applying…"
          : `${endangered.length > 0 ? "Uninstall and apply" : "Apply"}${preview ? ` to ${preview.cluster}` : ""}`}
      </Button>
    </>
  );
  return (
    <Dialog title={`Review${preview ? `: ${preview.title}` : ""}`} onClose={onClose} footer={footer}>
      {error && (
        <FailureNotice
          error={error}
          action={
            onConflict && isFailure(query.error, "conflict") ? (
              <Button onClick={onConflict}>Compare the two</Button>
            ) : (
              query.error &&
              !isFailure(error, "invalid", "refused") && <Button onClick={() => query.refetch()}>Try again</Button>
            )
          }
        />
      )}
      {apply.isPending && preview && preview.outcomes.length > 1 && (
        <RunProgress charts={preview.outcomes.map(({ chart }) => chart)} />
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
      {preview && preview.writes.length > 0 && <PreviewDetails preview={preview} />}
    </Dialog>
  );
}
