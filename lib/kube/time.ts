import type { KubeEvent, KubeObject } from "./types";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Epoch milliseconds; 0 for a missing or unreadable time, which then counts as long ago. */
export function timeOf(timestamp: string | null | undefined): number {
  return (timestamp && Date.parse(timestamp)) || 0;
}

export function createdAt(object: KubeObject): number {
  return timeOf(object.metadata.creationTimestamp);
}

export function eventTime(event: KubeEvent): number {
  return timeOf(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime) || createdAt(event);
}

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: HOUR };
const DURATION_PART = /(\d+(?:\.\d+)?)(ns|us|µs|ms|s|m|h)/g;

/** A Go duration such as `1h30m`, in milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  if (text === "" || text.length > 64 || text.replace(DURATION_PART, "") !== "") return undefined;
  return [...text.matchAll(DURATION_PART)].reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0),
    0,
  );
}

/** The largest unit only, as in a table: `45s`, `12m`, `3h`, `9d`. */
export function formatAge(milliseconds: number): string {
  const age = Math.max(0, milliseconds);
  if (age < MINUTE) return `${Math.floor(age / SECOND)}s`;
  if (age < HOUR) return `${Math.floor(age / MINUTE)}m`;
  return age < 2 * DAY ? `${Math.floor(age / HOUR)}h` : `${Math.floor(age / DAY)}d`;
}
