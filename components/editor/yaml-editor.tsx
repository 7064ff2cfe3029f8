import { useCluster } from "@/components/data/cluster";
import type { Problem } from "@/lib/manifest/problem";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { type ReactNode, type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import { assist, type Knowledge } from "./assist";
import { foldArchive } from "./fold-archive";
import { LOOK } from "./look";

export interface YamlEditorHandle {
  select(from: number, to?: number): void;
}

interface Props extends Knowledge {
  ref: Ref<YamlEditorHandle>;
  text: string;
  /** Undefined while they are out of date; the marks then move with the text. */
  problems?: Problem[];
  archiveLabel: string;
  onChange(text: string): void;
}

const FROM_OUTSIDE = Annotation.define<boolean>();

/** Only the part that differs, so that the cursor and the scroll position stay. */
function smallestChange(before: string, after: string): { from: number; to: number; insert: string } {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (end < shorter - start && before.at(-end - 1) === after.at(-end - 1)) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}

export function YamlEditor({
  ref,
  text,
  problems,
  archiveLabel,
  spec,
  defaults,
  versions,
  onChange,
}: Props): ReactNode {
  const { nonce } = useCluster();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const [settings] = useState(() => new Compartment());
  const report = useEffectEvent(onChange);
  const currentText = useEffectEvent(() => text);

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      // Put in later, the first text would be a step that can be undone.
      doc: currentText(),
      extensions: [
        // Tab is left to the browser, so that the keyboard is never trapped here.
        keymap.of([...defaultKeymap, ...historyKeymap]),
        [
          history(),
          lineNumbers(),
          lintGutter(),
          yaml(),
          LOOK,
          EditorView.lineWrapping,
          placeholder("Paste a manifest here, or drop a file."),
        ],
        EditorView.cspNonce.of(nonce),
        EditorView.contentAttributes.of({ "aria-label": "YAML", tabindex: "0" }),
        // The page takes dropped files, which may be archives.
        EditorView.domEventHandlers({ drop: ({ dataTransfer }) => Boolean(dataTransfer?.files.length) }),
        EditorView.updateListener.of(
          ({ docChanged, transactions, state }) =>
            docChanged && !transactions.some((one) => one.annotation(FROM_OUTSIDE)) && report(state.doc.toString()),
        ),
        settings.of([]),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [nonce, settings]);

  useEffect(() => {
    view.current?.dispatch({
      effects: settings.reconfigure([assist({ spec, defaults, versions }), foldArchive(archiveLabel)]),
    });
  }, [settings, spec, defaults, versions, archiveLabel]);

  useEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown !== text)
      view.current?.dispatch({ changes: smallestChange(shown, text), annotations: FROM_OUTSIDE.of(true) });
  }, [text]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !problems) return;
    const within = (offset: number): number => Math.min(offset, editor.state.doc.length);
    const diagnostics = problems.map(({ from, to, severity, message, suggestion = "" }) => ({
      from: within(from),
      to: within(to),
      severity,
      message: `${message} ${suggestion}`,
    }));
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  }, [problems]);

  useImperativeHandle(ref, () => ({
    select(from, to = from) {
      const length = view.current?.state.doc.length ?? 0;
      view.current?.dispatch({
        selection: { anchor: Math.min(from, length), head: Math.min(to, length) },
        scrollIntoView: true,
      });
      view.current?.focus();
    },
  }));

  return (
    <div
      ref={parent}
      className="h-[max(20rem,calc(100vh-28rem))] overflow-hidden rounded-lg border border-edge outline-busy focus-within:outline-2"
    />
  );
}
