"use client";

import { ReviewDialog } from "@/components/change/review-dialog";
import { useAwaitsScan } from "@/components/change/use-applied";
import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useView } from "@/components/data/queries";
import { isOnlyInMemory, store, useStored } from "@/components/data/tab-storage";
import { useDebounced } from "@/components/data/time";
import { Button, ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Loaded, Loading } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import type { RehearsedFailure } from "@/lib/change/rehearsal/report";
import { getIn } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import type { ObjectRef, SubjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { EditorView } from "@/lib/server/views/editor";
import { toYaml } from "@/lib/yaml/write";
import { keepPreviousData } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useMemo, useState } from "react";
import { ConflictDialog } from "./conflict-dialog";
import { DownloadDialog } from "./download-dialog";
import { type Draft, draftKey } from "./draft";
import { Editor } from "./editor";
import { objectIn, rebase } from "./rebase";

function templateOf(
  { kind, namespace, name }: SubjectRef = { kind: "HelmChart", namespace: ADDON_NAMESPACE, name: "" },
): string {
  return toYaml({ apiVersion: resourceOf("HelmChart").apiVersion, kind, metadata: { name, namespace }, spec: {} });
}

function refIn(text: string): ObjectRef {
  const object = objectIn(text);
  return {
    kind: String(object?.kind),
    namespace: String(getIn(object, ["metadata", "namespace"]) ?? ADDON_NAMESPACE),
    name: String(getIn(object, ["metadata", "name"])),
  };
}

/** Where all that has changed in the cluster is in the draft already, the user applied it, and lost the reply. */
function caughtUp(draft: Draft, opened: string | undefined): Draft {
  if (opened === undefined || draft.base === undefined || draft.base === opened) return draft;
  const { text, clashes, lostComments } = rebase(draft.base, draft.text, opened);
  return text === draft.text && clashes.length + lostComments.length === 0 ? { ...draft, base: opened } : draft;
}

/** The right to create a new object goes by the kind and namespace that its text names. */
function useCannotCreate(text: string | undefined): string | undefined {
  const settled = useDebounced(text);
  const ref = useMemo(() => (settled === undefined ? undefined : refIn(settled)), [settled]);
  const query = { kind: ref?.kind, namespace: ref?.namespace };
  return useView("/editor", { query, enabled: Boolean(ref), placeholderData: keepPreviousData }).data?.cannotWrite;
}

function Cautions({
  subject,
  view: { cannotWrite, owner, addon, overridden },
  draft,
  isVolatile,
}: {
  subject?: SubjectRef;
  view: EditorView;
  draft: Draft;
  isVolatile: boolean;
}): ReactNode {
  const { mode, canWriteFiles } = useCluster();
  const isMasked = subject && (mode === "snapshot" || mode === "demo");
  return (
    <>
      {cannotWrite && (
        <Notice tone="warning">
          {cannotWrite} You can still edit, check and download.
          {isMasked && " A snapshot that Refloat took has its secrets masked, inside chartContent too."}
        </Notice>
      )}
      {owner && (
        <Notice tone="warning">
          This is managed by {owner.description}. {owner.advice}
        </Notice>
      )}
      {addon && !cannotWrite && (
        <Notice>
          The file of the Addon {addon} defines this object.{" "}
          {canWriteFiles
            ? "The review shows whether a change goes to that file."
            : "The review says which changes a restart would revert."}
        </Notice>
      )}
      {subject && overridden && overridden.length > 0 && (
        <Notice
          tone="warning"
          title="Its HelmChartConfig wins over what you see here."
          action={
            <ButtonLink href={subjectPath({ ...subject, kind: "HelmChartConfig" }, "edit")}>
              Edit the HelmChartConfig
            </ButtonLink>
          }
        >
          <p>
            It sets {listOf(overridden, 8)}.{addon && " Values that you applied here earlier are kept there."}
          </p>
        </Notice>
      )}
      {draft.note && <Notice>{draft.note}</Notice>}
      {draft.lostComments && draft.lostComments.length > 0 && (
        <Notice tone="warning" title="The merge left out these comments.">
          <Snippet text={draft.lostComments.join("\n")} />
        </Notice>
      )}
      {isVolatile && <Notice tone="warning">The browser has no room for this draft, so a reload would lose it.</Notice>}
    </>
  );
}

function Editing({ subject }: { subject?: SubjectRef }): ReactNode {
  const { context } = useCluster();
  const isPaste = useSearchParams().has("paste");
  const query = useView("/editor", { query: { ...subject }, gcTime: 0, staleTime: Infinity });
  const key = draftKey(context, subject ?? (isPaste ? "paste" : "new"));
  const stored = useStored<Draft>(key);
  const [dialog, setDialog] = useState<"review" | "conflict" | "download">();
  const [rehearsed, setRehearsed] = useState<{
    text: string;
    failures: RehearsedFailure[];
    shown?: RehearsedFailure;
  }>();

  const opened = query.data?.text;
  const start = opened ?? (isPaste ? "" : templateOf(subject));
  // After a merge, the draft builds on a newer text than the one that this page opened.
  const [outdated, setOutdated] = useState<string>();
  const kept = useMemo(
    () => (stored && opened !== outdated ? caughtUp(stored, opened) : stored),
    [stored, opened, outdated],
  );
  const draft = kept ?? { text: start, base: opened };
  const cannotCreate = useCannotCreate(subject ? undefined : draft.text);
  const cannotWrite = subject ? query.data?.cannotWrite : cannotCreate;
  const setText = (text: string): void =>
    store(key, text === start && draft.base === opened ? undefined : { ...draft, text });
  const close = (): void => setDialog(undefined);
  const title = isPaste
    ? "Check a file"
    : subject
      ? `${query.data && !opened ? `New ${subject.kind} for` : "Edit"} ${subject.name}`
      : "New chart";
  const intro = subject && (
    <p>
      {subject.kind} in {subject.namespace} ·{" "}
      <Link href={subjectPath(opened ? subject : { ...subject, kind: "HelmChart" })}>Back to {subject.name}</Link>
    </p>
  );

  return (
    <Page title={title} intro={intro}>
      <Loaded query={query}>
        {(view) => (
          <>
            <Cautions
              subject={subject}
              view={{ ...view, cannotWrite }}
              draft={draft}
              isVolatile={isOnlyInMemory(key)}
            />
            <Editor
              key={key}
              text={draft.text}
              view={view}
              isNew={draft.base === undefined}
              onChange={setText}
              {...(rehearsed?.text === draft.text && rehearsed)}
            />
            <div className="sticky bottom-0 z-10 -mx-3 flex flex-wrap items-center justify-end gap-2 border-t bg-page px-3 py-3 sm:-mx-6 sm:px-6">
              <p className="mr-auto text-soft max-sm:hidden">
                {stored ? "Your draft is kept in this tab until you apply it." : "No changes yet."}
              </p>
              {stored && (
                <Button look="quiet" onClick={() => (store(key, undefined), void query.refetch())}>
                  Discard
                </Button>
              )}
              <Button icon={Download} disabled={!draft.text.trim()} onClick={() => setDialog("download")}>
                Download
              </Button>
              <Button look="primary" disabled={!stored || Boolean(cannotWrite)} onClick={() => setDialog("review")}>
                Review
              </Button>
            </div>
          </>
        )}
      </Loaded>
      {dialog === "review" && (
        <ReviewDialog
          intent={{ type: "edit", text: draft.text, base: draft.base }}
          onClose={close}
          onApplied={({ failure }) => failure ?? store(key, undefined)}
          onConflict={() => setDialog("conflict")}
          onFailures={(failures) => setRehearsed({ text: draft.text, failures })}
          onShowValue={(shown) => (setRehearsed(rehearsed && { ...rehearsed, shown }), close())}
        />
      )}
      {dialog === "conflict" && (
        <ConflictDialog
          object={refIn(draft.text)}
          draft={draft}
          onResolve={(next) => (setOutdated(opened), store(key, next), close())}
          onClose={close}
        />
      )}
      {dialog === "download" && <DownloadDialog draft={draft} onClose={close} />}
    </Page>
  );
}

export function EditorPage({ subject }: { subject?: SubjectRef }): ReactNode {
  // Until the scan, the cluster has the text from before the user's own change.
  if (!useAwaitsScan(subject)) return <Editing subject={subject} />;
  return (
    <Page title={`Edit ${subject?.name}`}>
      <Loading what="Waiting for the server to apply your last change" />
    </Page>
  );
}
