import { useSearchParams } from "next/navigation";
import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Changes the query string in place. An empty value removes its key. */
export function setUrlParameters(values: Record<string, string | undefined>): void {
  const url = new URL(window.location.href);
  for (const [key, value] of Object.entries(values)) {
    if (value) url.searchParams.set(key, value);
    else url.searchParams.delete(key);
  }
  const routed: unknown = window.history.state;
  window.history.replaceState(null, "", url);
  // The router keeps its state through this call only once it has mounted, and Back does nothing without it.
  if (!window.history.state) window.history.replaceState(routed, "");
  for (const listener of listeners) listener();
}

/** State that lives in the URL, so that a link or a reload keeps it. */
export function useUrlState(key: string): [string, (value: string | undefined) => void] {
  return [useSearchParams().get(key) ?? "", (value) => setUrlParameters({ [key]: value })];
}

/** For a value that is typed: it is read from the address bar, so that typing never waits for the router. */
export function useTypedUrlValue(key: string): string {
  const routed = useSearchParams().get(key) ?? "";
  return useSyncExternalStore(
    subscribe,
    () => new URLSearchParams(window.location.search).get(key) ?? "",
    () => routed,
  );
}
