import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** Built on the page's own colours, so that it follows light and dark by itself. */
export const LOOK: Extension = [
  EditorView.theme({
    "&": { height: "100%", fontSize: "12.5px", backgroundColor: "var(--color-card)" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.65" },
    ".cm-content": { caretColor: "var(--color-ink)" },
    ".cm-gutters": { backgroundColor: "var(--color-card)", color: "var(--color-soft)", border: "none" },
    ".cm-placeholder": { color: "var(--color-soft)" },
    ".cm-tooltip": {
      backgroundColor: "var(--color-card)",
      color: "var(--color-ink)",
      border: "1px solid var(--color-edge)",
      borderRadius: "6px",
      fontFamily: "var(--font-sans)",
    },
    ".cm-tooltip-autocomplete ul li[aria-selected]": {
      backgroundColor: "var(--color-ink)",
      color: "var(--color-card)",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.definition(tags.propertyName), color: "var(--color-busy)" },
      { tag: tags.comment, color: "var(--color-soft)", fontStyle: "italic" },
    ]),
  ),
];
