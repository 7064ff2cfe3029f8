/** What taking back the write with this title is called. */
export function undoVerbOf(title: string): "Undo" | "Redo" {
  return title.startsWith("Undo: ") ? "Redo" : "Undo";
}

export function undoTitleOf(title: string): string {
  return `${undoVerbOf(title)}: ${title.replace(/^(Undo|Redo): /, "")}`;
}
