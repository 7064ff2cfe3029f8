import { keyOf } from "@/lib/kube/refs";
import type { Delta, Overview } from "@/lib/server/overview-cache";

/** Applies, in order, each delta that continues from the version reached so far. Untouched rows keep their identity. */
export function applyDeltas(overview: Overview, deltas: readonly Delta[]): Overview {
  return deltas.reduce((current, { from, to, rows, removed, status, leftovers }) => {
    if (from !== current.version) return current;
    if (rows.length + removed.length === 0) return { ...current, status, leftovers, version: to };
    const byKey = new Map([...current.subjects, ...rows].map((row) => [keyOf(row), row]));
    for (const key of removed) byKey.delete(key);
    return { subjects: [...byKey.values()], status, leftovers, version: to };
  }, overview);
}

/** Whether an overview is at this version or past it. A version is the cache's name and a counter. */
export function hasReached({ version }: Overview, target: string): boolean {
  const [[epoch, count], [targetEpoch, targetCount]] = [version.split("."), target.split(".")];
  return epoch === targetEpoch && Number(count) >= Number(targetCount);
}
