/**
 * A user who may not list across the cluster names where they may. The browser keeps the names in a cookie, and the
 * API server still decides what is shown.
 */

const COOKIE = "refloat-namespaces";
const MAX_NAMES = 10;
export const NAMESPACE_PATTERN = "[a-z0-9]([a-z0-9\\-]{0,61}[a-z0-9])?";

export function namespacesIn(cookies: string | null): string[] {
  const names = new RegExp(`(?:^|; *)${COOKIE}=([^;]*)`).exec(cookies ?? "")?.[1]?.split(".") ?? [];
  return names.filter((name) => new RegExp(`^${NAMESPACE_PATTERN}$`).test(name)).slice(0, MAX_NAMES);
}

/** The cookie with one more name. */
export function cookieWith(cookies: string, namespace: string): string {
  return `${COOKIE}=${[...new Set([namespace, ...namespacesIn(cookies)])].join(".")}; path=/; max-age=31536000; samesite=lax`;
}
