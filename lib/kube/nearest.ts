import { distance } from "fastest-levenshtein";

/** The candidate that a mistyped word most likely meant, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: { candidate: string; score: number } | undefined;
  for (const candidate of candidates) {
    const score = closeness(typed, candidate.toLowerCase());
    if (score < (best?.score ?? Infinity)) best = { candidate, score };
  }
  return best?.candidate;
}

/** Whether the two differ by a slip of the fingers, rather than by a word added or left out. */
export function isTypo(word: string, candidate: string): boolean {
  const [typed, known] = [word.toLowerCase(), candidate.toLowerCase()];
  const edits = distance(typed, known);
  const shorter = Math.min(typed.length, known.length);
  if (edits <= (shorter > 5 ? 2 : 1) + (shorter > 11 ? 1 : 0)) return true;
  return edits === 2 && [...typed].sort().join() === [...known].sort().join();
}

function closeness(typed: string, known: string): number {
  const edits = distance(typed, known);
  const shorter = Math.min(typed.length, known.length);
  if (isTypo(typed, known)) return edits;
  // `imageTag` for `tag`, `chartName` for `chart`.
  const overlaps = [typed.startsWith(known), typed.endsWith(known), known.startsWith(typed), known.endsWith(typed)];
  return shorter >= 3 && overlaps.includes(true) ? 10 + edits : Infinity;
}
