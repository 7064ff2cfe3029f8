import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { isStored, store } from "@/components/data/tab-storage";
import { type Draft, draftKey } from "@/components/editor/draft";
import { Button, ButtonLink } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { FailureNotice } from "@/components/ui/notice";
import { describeRef, type SubjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { RestoredDraft } from "@/lib/server/views/editor";
import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";

/** Opens the editor with a revision's values. It asks before it replaces a draft. */
export function RestoreButton({ subject, revision }: { subject: SubjectRef; revision: number }): ReactNode {
  const [cluster, router] = [useCluster(), useRouter()];
  const [drafted, setDrafted] = useState<SubjectRef[]>([]);
  const open = (drafts: RestoredDraft[]): void => {
    for (const { subject: holder, text, base } of drafts) {
      const other = drafts.find((draft) => draft.subject.kind !== holder.kind)?.subject.kind;
      const note = `These are the values of revision ${revision}.${other ? ` The ${other} needs a change too, and has a draft of its own.` : ""}`;
      store(draftKey(cluster.context, holder), { text, base, note } satisfies Draft);
    }
    router.push(cluster.url(subjectPath(drafts[0]?.subject ?? subject, "edit")));
  };
  const restore = useMutation({
    mutationFn: () => cluster.post("/editor/restore", { chart: subject, revision }),
    onSuccess({ drafts }) {
      const taken = drafts.map((draft) => draft.subject).filter((one) => isStored(draftKey(cluster.context, one)));
      setDrafted(taken);
      if (taken.length === 0) open(drafts);
    },
  });
  return (
    <>
      <Button
        className="whitespace-nowrap"
        disabled={Boolean(cluster.readOnly) || restore.isPending}
        title={cluster.readOnly}
        onClick={() => restore.mutate()}
      >
        Restore these values
      </Button>
      {restore.error && (
        <Dialog title={`Restore revision ${revision}`} onClose={restore.reset}>
          <FailureNotice error={restore.error} />
        </Dialog>
      )}
      {restore.data && drafted[0] && (
        <Dialog
          title="Replace your draft?"
          onClose={restore.reset}
          footer={
            <>
              <ButtonLink href={subjectPath(drafted[0], "edit")}>Open my draft</ButtonLink>
              <Button look="danger" onClick={() => open(restore.data.drafts)}>
                Replace it
              </Button>
            </>
          }
        >
          <p>
            You have changes to {listOf(drafted.map(describeRef))} that are not applied. The values of revision{" "}
            {revision} would replace them.
          </p>
        </Dialog>
      )}
    </>
  );
}
