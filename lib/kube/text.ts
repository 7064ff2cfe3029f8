/** Small helpers for text that goes to people and to their shells. */

const TERMINAL_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[@-_])/g;
const CONTROL_OR_BIDI = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Drops terminal escapes and control characters, keeping tabs and line feeds. */
export function plainText(text: string): string {
  return text.replace(TERMINAL_ESCAPE, "").replace(CONTROL_OR_BIDI, "");
}

/** One word of a POSIX shell, with every character kept. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A command for copying: sh`kubectl get pod ${name}` quotes each value as one word. */
export function sh(parts: TemplateStringsArray, ...words: (string | number)[]): string {
  return parts.reduce((command, part, i) => command + shellQuote(plainText(String(words[i - 1]))) + part);
}

export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** `a, b and c`, or `a, b and 4 more` past the limit. */
export function listOf(items: readonly string[], limit = 4): string {
  const shown = items.length > limit ? [...items.slice(0, limit - 1), `${items.length - limit + 1} more`] : [...items];
  const last = shown.pop() ?? "";
  return shown.length > 0 ? `${shown.join(", ")} and ${last}` : last;
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Cuts between words. Use it on text that is masked later: half a secret is no longer recognised. */
export function truncateWords(text: string, length: number): string {
  if (text.length <= length) return text;
  const words = text
    .slice(0, length)
    .split(/(?=\s)/)
    .slice(0, -1);
  return `${words.join("")}…`;
}

/** Enough of a message for a headline. */
export function firstLineOf(text: string): string {
  return truncateWords(text.trim().split("\n")[0] ?? "", 140);
}

export function formatBytes(bytes: number): string {
  const mebibytes = bytes / 2 ** 20;
  return mebibytes >= 1 ? `${Number(mebibytes.toFixed(1))} MiB` : `${Math.ceil(bytes / 1024)} KiB`;
}
