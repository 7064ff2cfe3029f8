import { usePostedView, useView } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Diff } from "@/components/ui/diff";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import type { ObjectRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { SidesView } from "@/lib/server/views/sides";
import type { ReactNode } from "react";
import type { Draft } from "./draft";
import { rebase } from "./rebase";

interface Props {
  object: ObjectRef;
  draft: Draft;
  onResolve(draft: Draft): void;
  onClose(): void;
}

function Sides({ diff }: SidesView): ReactNode {
  if (diff.length === 0) return <p>The cluster now has what your text says.</p>;
  return (
    <div className="space-y-1">
      <p className="text-soft">Lines with − are in the cluster now, and those with + in your text.</p>
      <Diff lines={diff} label="Differences" />
    </div>
  );
}

/** Shows how the cluster's version differs from the user's, masked, and never drops the user's. */
export function ConflictDialog({ object, draft, onResolve, onClose }: Props): ReactNode {
  const query = useView("/editor", { query: { ...object, fresh: 1 }, gcTime: 0 });
  const theirs = query.data?.text;
  const sides = usePostedView("/editor/compare", { theirs, mine: draft.text }, { enabled: Boolean(query.data) });
  const { text, clashes } =
    draft.base === undefined || theirs === undefined
      ? { text: draft.text, clashes: [] }
      : rebase(draft.base, draft.text, theirs);
  const merge = (): void => {
    const kept = clashes.length > 0 ? ` You both changed ${listOf(clashes, Infinity)}, and your version was kept.` : "";
    onResolve({ text, base: theirs, note: `Your text now builds on the cluster's version.${kept} Review it again.` });
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" disabled={!query.data} onClick={merge}>
        {draft.base === undefined ? "Use my text to edit it" : "Keep my changes on top of theirs"}
      </Button>
    </>
  );
  return (
    <Dialog title={`${object.name} is different in the cluster`} onClose={onClose} footer={footer}>
      {query.data && theirs === undefined && <Notice tone="warning" title="It has been deleted." />}
      {clashes.length > 0 && (
        <Notice tone="warning" title={`You both changed ${listOf(clashes, Infinity)}.`}>
          <p>Keeping your changes replaces theirs there. All their other changes stay.</p>
        </Notice>
      )}
      <Loaded query={query}>{() => <Loaded query={sides}>{(view) => <Sides {...view} />}</Loaded>}</Loaded>
    </Dialog>
  );
}
