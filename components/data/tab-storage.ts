import { useMemo, useSyncExternalStore } from "react";

/** Values that outlive a reload and die with the tab. Drafts hold passwords, so nothing goes to longer-lived storage. */

const listeners = new Set<() => void>();
/** Takes over when the storage is full or forbidden, so that typing goes on. */
const overflow = new Map<string, string>();

function read(key: string): string | undefined {
  try {
    return overflow.get(key) ?? sessionStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function store(key: string, value: object | undefined): void {
  overflow.delete(key);
  try {
    sessionStorage.removeItem(key);
    if (value) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    if (value) overflow.set(key, JSON.stringify(value));
  }
  for (const listener of listeners) listener();
}

/** Drops all that another user has left in this tab. One who signs in again finds their drafts. */
export function keepStorageFor(user: string): void {
  if (read("refloat/user") === user) return;
  overflow.clear();
  try {
    sessionStorage.clear();
    sessionStorage.setItem("refloat/user", user);
  } catch {
    // With no storage, there is nothing to inherit.
  }
}

export function isStored(key: string): boolean {
  return read(key) !== undefined;
}

/** Whether a reload would lose this value. */
export function isOnlyInMemory(key: string): boolean {
  return overflow.has(key);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useStored<Value extends object>(key: string): Value | undefined {
  const text = useSyncExternalStore(
    subscribe,
    () => read(key),
    () => undefined,
  );
  return useMemo(() => (text === undefined ? undefined : (JSON.parse(text) as Value)), [text]);
}
