import { usePostedView, useView } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Diff } from "@/components/ui/diff";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import type { ObjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";
import { type ReactNode, useMemo } from "react";
import type { Draft } from "./draft";
import { rebase } from "./rebase";

interface Props {
  object: ObjectRef;
  draft: Draft;
  onResolve(draft: Draft): void;
  onClose(): void;
}

function Changes({ title, from, to }: { title: string; from?: string; to: string }): ReactNode {
  const sides = usePostedView("/editor/compare", { theirs: from, mine: to });
  return (
    <div className="space-y-1">
      <h3 className="font-medium">{title}</h3>
      <Loaded query={sides}>
        {({ diff }) => (diff.length === 0 ? <p>Nothing differs.</p> : <Diff lines={diff} label={title} />)}
      </Loaded>
    </div>
  );
}

/** Shows what each side has changed, masked, and never drops the user's text. */
export function ConflictDialog({ object, draft, onResolve, onClose }: Props): ReactNode {
  const query = useView("/editor", { query: { ...object, fresh: 1 }, gcTime: 0 });
  const theirs = query.data?.text;
  const { text, clashes, lostComments } = useMemo(
    () =>
      draft.base === undefined || theirs === undefined
        ? { text: draft.text, clashes: [], lostComments: [] }
        : rebase(draft.base, draft.text, theirs),
    [draft.base, draft.text, theirs],
  );
  const kept = clashes.length > 0 ? ` You both changed ${listOf(clashes, Infinity)}, and your version was kept.` : "";
  const isDeleted = query.data && theirs === undefined;
  const [label, result] = isDeleted
    ? ["Use my text to create it", "Your text now creates it anew."]
    : draft.base === undefined
      ? ["Use my text to edit it", "Your text now replaces the cluster's version."]
      : ["Keep my changes on top of theirs", `Your text now builds on the cluster's version.${kept}`];
  const merge = (): void => onResolve({ text, base: theirs, note: `${result} Review it again.`, lostComments });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" disabled={!query.isSuccess} onClick={merge}>
        {label}
      </Button>
    </>
  );
  return (
    <Dialog title={`${object.name} is different in the cluster`} onClose={onClose} footer={footer}>
      {isDeleted && <Notice tone="warning" title="It has been deleted." />}
      {clashes.length > 0 && (
        <Notice tone="warning" title={`You both changed ${listOf(clashes, Infinity)}.`}>
          <p>Keeping your changes replaces theirs there. All their other values stay.</p>
        </Notice>
      )}
      {lostComments.length > 0 && (
        <Notice
          tone="warning"
          title={`The merged values have no place for ${countOf(lostComments.length, "comment")}.`}
        >
          <p>The editor will list what is left out, so that you can put it back.</p>
        </Notice>
      )}
      <Loaded query={query}>
        {() => (
          <>
            {draft.base !== undefined && theirs !== undefined && (
              <Changes title="What has changed in the cluster" from={draft.base} to={theirs} />
            )}
            <Changes title="What your text would change there" from={theirs} to={text} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
