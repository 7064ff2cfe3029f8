/** Cluster text stays text in Markdown too. */

export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>#|@]/g, "\\$&").replaceAll("\n", " ");
}

/** A fence longer than any run of backticks inside, so that the text cannot close it. */
export function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}\n${text}\n${fence}`;
}
