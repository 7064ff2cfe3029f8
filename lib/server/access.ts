import { Failure } from "@/lib/kube/failure";
import { createHash, timingSafeEqual } from "node:crypto";
import type { Settings } from "./settings";

/** Who may make a request. Pure functions of its headers. */

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

/** Browsers share cookies between ports, so two dashboards need two names. */
function cookieNameOf({ port }: Settings): string {
  return `refloat-${port}`;
}

export function sessionCookie(settings: Settings, headers: Headers, token: string): string {
  const isSecure = headers.get("x-forwarded-proto") === "https";
  return `${cookieNameOf(settings)}=${encodeURIComponent(token)}; Path=/; HttpOnly; SameSite=Lax${isSecure ? "; Secure" : ""}${token ? "" : "; Max-Age=0"}`;
}

/** Stops a web page from reaching the dashboard by pointing its own name at this machine. */
function isAllowedHost(settings: Settings, headers: Headers): boolean {
  const name = (headers.get("host") ?? "").toLowerCase().replace(/:\d+$/, "");
  // Probes and scrapers call a pod by its address, and no DNS trick can produce one of those.
  const isAddress = settings.source.type === "in-cluster" && /^(\d+\.){3}\d+$|^\[[\da-f:]+\]$/.test(name);
  return (
    isAddress ||
    [...LOOPBACK_NAMES, ...settings.allowedHosts].some((allowed) => allowed.toLowerCase().replace(/:\d+$/, "") === name)
  );
}

export function isLaunchToken(settings: Settings, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(token), digest(settings.token));
}

function bearerOf(headers: Headers): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

function cookieOf(settings: Settings, headers: Headers): string | undefined {
  const prefix = `${cookieNameOf(settings)}=`;
  const cookie = headers
    .get("cookie")
    ?.split(/; */)
    .find((one) => one.startsWith(prefix));
  return cookie && (new URLSearchParams(cookie).get(cookieNameOf(settings)) ?? undefined);
}

export function assertAllowedHost(settings: Settings, headers: Headers): void {
  if (isAllowedHost(settings, headers)) return;
  throw new Failure("forbidden", "Refloat does not answer under this host name.", {
    cure: "Start it with --allow-host and that name.",
  });
}

/** The caller's token: the launch token, or in a cluster a Kubernetes token that the API server has yet to judge. */
export function identify(settings: Settings, headers: Headers): string {
  assertAllowedHost(settings, headers);
  const isInCluster = settings.source.type === "in-cluster";
  const forwarded = isInCluster ? headers.get("x-forwarded-access-token") : undefined;
  const token = bearerOf(headers) ?? forwarded ?? cookieOf(settings, headers);
  if (token && (isInCluster ? /^[\x21-\x7e]+$/.test(token) : isLaunchToken(settings, token))) return token;
  if (isInCluster) throw new Failure("unauthorized", "Sign in with a Kubernetes token.");
  throw new Failure("unauthorized", "This needs the launch token.", {
    cure: "Open the address that Refloat printed when it started.",
  });
}

/** A page of another site can send the cookie, but can send neither JSON nor our origin. */
export function assertSameOriginJson(headers: Headers): void {
  const origin = headers.get("origin");
  const site = headers.get("sec-fetch-site") ?? "same-origin";
  const isOwn =
    origin === null
      ? bearerOf(headers) !== undefined
      : URL.canParse(origin) && new URL(origin).host === headers.get("host")?.toLowerCase();
  if (!isOwn || site !== "same-origin")
    throw new Failure("forbidden", "This request did not come from Refloat's own pages.");
  if (!/^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? ""))
    throw new Failure("forbidden", "The request must be JSON.");
}
