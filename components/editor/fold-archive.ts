import type { Extension } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

/** On one line, or wrapped in a block as `base64` prints it. */
const ARCHIVE = /^( +chartContent: +)(["']?[A-Za-z0-9+/=]{80,}["']?|[|>][-+]?(?:\n +[A-Za-z0-9+/=]+$)+)/m;

class ArchiveLabel extends WidgetType {
  constructor(private readonly label: string) {
    super();
  }

  override eq(other: ArchiveLabel): boolean {
    return other.label === this.label;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), {
      textContent: this.label,
      className: "rounded border bg-sunken px-1.5 font-sans",
    });
  }
}

function foldOf(text: string, label: string): DecorationSet {
  const match = ARCHIVE.exec(text);
  if (!match) return Decoration.none;
  const { 0: whole, 1: key = "", index } = match;
  return Decoration.set(
    Decoration.replace({ widget: new ArchiveLabel(label) }).range(index + key.length, index + whole.length),
  );
}

/** Shows `chartContent` as a label. The document still holds all of it. */
export function foldArchive(label: string): Extension {
  return [
    EditorView.decorations.compute(["doc"], ({ doc }) => foldOf(doc.toString(), label)),
    EditorView.atomicRanges.of(({ state }) => foldOf(state.doc.toString(), label)),
  ];
}
