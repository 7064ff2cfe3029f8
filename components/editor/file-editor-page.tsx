"use client";

import { ReviewButton } from "@/components/change/review-button";
import { useCluster } from "@/components/data/cluster";
import { usePostedView, useView } from "@/components/data/queries";
import { store, useStored } from "@/components/data/tab-storage";
import { useDebounced } from "@/components/data/time";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { Page } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { listOf } from "@/lib/kube/text";
import type { FileEditorView } from "@/lib/server/views/file-editor";
import { keepPreviousData } from "@tanstack/react-query";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { ProblemList } from "./problem-list";
import { YamlEditor, type YamlEditorHandle } from "./yaml-editor";

interface Props {
  server: string;
  path: string;
  view: FileEditorView;
  onDiscard(): void;
}

function FileEditor({ server, path, view, onDiscard }: Props): ReactNode {
  const { context, readOnly } = useCluster();
  const editor = useRef<YamlEditorHandle>(null);
  const key = `refloat/file-draft/${context ?? ""}/${server}${path}`;
  const stored = useStored<Pick<FileEditorView, "text" | "checksum">>(key);
  const { text, checksum } = stored && stored.text !== view.text ? stored : view;
  const [isForEveryServer, setForEveryServer] = useState(false);
  const settled = useDebounced(text);
  const lint = usePostedView("/editor/lint", { text: settled }, { placeholderData: keepPreviousData });

  const line = Number(useSearchParams().get("line"));
  const showLine = useEffectEvent(
    () => line > 1 && editor.current?.select(text.split("\n", line - 1).join("\n").length + 1),
  );
  useEffect(() => void showLine(), []);

  return (
    <>
      {readOnly && <Notice tone="warning">{readOnly}</Notice>}
      {checksum !== view.checksum && (
        <Notice tone="warning" title="The file has changed on the server since you began this draft.">
          Copy what you need, then discard the draft to get the file as it is now.
        </Notice>
      )}
      <YamlEditor
        ref={editor}
        text={text}
        problems={settled === text && !lint.isPlaceholderData ? lint.data?.problems : undefined}
        archiveLabel="chart archive"
        onChange={(next) => store(key, next === view.text ? undefined : { text: next, checksum })}
      />
      <ProblemList
        problems={lint.data?.problems}
        error={lint.error}
        onSelect={({ from, to }) => editor.current?.select(from, to)}
      />
      {view.unlike.length > 0 && (
        <Checkbox
          label={`Give ${listOf(view.unlike)} this very text`}
          help="The file is not the same there. Without this, only the lines that you change go to the other copies."
          checked={isForEveryServer}
          onChange={setForEveryServer}
        />
      )}
      <div className="flex flex-wrap justify-end gap-2 border-t py-3">
        {text !== view.text && (
          <Button look="quiet" onClick={() => (store(key, undefined), onDiscard())}>
            Discard
          </Button>
        )}
        <ReviewButton
          look="primary"
          disabled={text === view.text && !isForEveryServer}
          intent={{ type: "file", server, path, text, checksum, isForEveryServer }}
          onApplied={({ failure }) => failure ?? (store(key, undefined), onDiscard())}
        >
          Review
        </ReviewButton>
      </div>
    </>
  );
}

export function FileEditorPage(): ReactNode {
  const params = useSearchParams();
  const file = { server: params.get("server") ?? "", path: params.get("path") ?? "" };
  const query = useView("/editor/file", { query: file, gcTime: 0, staleTime: Infinity });
  return (
    <Page
      title={`Edit ${file.path.split("/").at(-1) || "a file"}`}
      intro={
        <p className="wrap-anywhere">
          {file.path} on {file.server}
        </p>
      }
    >
      <Loaded query={query} what="Reading the file">
        {(view) => <FileEditor {...file} view={view} onDiscard={() => void query.refetch()} />}
      </Loaded>
    </Page>
  );
}
