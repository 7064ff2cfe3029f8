import { useSearchParams } from "next/navigation";

/** Changes the query string in place. An empty value removes its key. */
export function setUrlParameters(values: Record<string, string | undefined>): void {
  const url = new URL(window.location.href);
  for (const [key, value] of Object.entries(values)) {
    if (value) url.searchParams.set(key, value);
    else url.searchParams.delete(key);
  }
  window.history.replaceState(null, "", url);
}

/** State that lives in the URL, so that a link or a reload keeps it. */
export function useUrlState(key: string): [string, (value: string | undefined) => void] {
  return [useSearchParams().get(key) ?? "", (value) => setUrlParameters({ [key]: value })];
}
