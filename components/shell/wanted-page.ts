/** Where to go after signing in. Anyone can write the address, so it never leads to another site. */
export function wantedPage({ origin, search, hash }: Pick<URL, "origin" | "search" | "hash">): string {
  const next = new URLSearchParams(search).get("next") ?? "/";
  const url = URL.canParse(next, origin) ? new URL(next, origin) : undefined;
  return url?.origin === origin && url.href.startsWith(origin) ? url.href + hash : origin;
}
