import { useCluster } from "@/components/data/cluster";
import { store, useStored } from "@/components/data/tab-storage";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { Applied } from "@/lib/change/apply";
import { describeRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { Undo2, X } from "lucide-react";
import dynamic from "next/dynamic";
import { type ReactNode, useState } from "react";
import { LiveStates } from "./live-states";

const ReviewDialog = dynamic(() => import("./review-dialog").then((module) => module.ReviewDialog));

export interface Written extends Applied {
  title: string;
}

export function lastWriteKey(context: string | undefined): string {
  return `refloat/last-write/${context ?? ""}`;
}

/** What this tab last wrote, with the way to take it back. */
export function LastWrite(): ReactNode {
  const key = lastWriteKey(useCluster().context);
  const written = useStored<Written>(key);
  const [undoing, setUndoing] = useState<string>();
  if (!written) return null;
  const { title, failure, done, left, undo, watchFirst } = written;
  const actions = (
    <>
      {undo && (
        <Button icon={Undo2} onClick={() => setUndoing(undo)}>
          Undo
        </Button>
      )}
      <Button look="quiet" icon={X} aria-label="Dismiss" onClick={() => store(key, undefined)} />
    </>
  );
  return (
    <>
      <Notice
        tone={failure ? "error" : "good"}
        title={`${failure ? "Stopped part way" : "Applied"}: ${title}`}
        action={actions}
      >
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
            <p>
              Done:{" "}
              {listOf(
                done.map(({ object }) => describeRef(object)),
                Infinity,
              )}
              .
            </p>
            {left.length > 0 && <p>Not done: {listOf(left.map(describeRef), Infinity)}.</p>}
          </>
        )}
      </Notice>
      {undoing && <ReviewDialog intent={{ type: "undo", sealed: undoing }} onClose={() => setUndoing(undefined)} />}
    </>
  );
}
