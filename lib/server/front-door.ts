import { failureInfoOf } from "@/lib/kube/failure";
import { type NextRequest, NextResponse } from "next/server";
import { assertAllowedHost, identify, isLaunchToken, sessionCookie } from "./access";
import { failureResponse } from "./respond";
import { settings } from "./settings";

/** What happens before routing: the token exchange and the security headers. Handlers check access again themselves. */

const OPEN_PATHS = ["/healthz", "/sign-in", "/api/session", "/icon.svg"];

function policyWith(nonce: string): string {
  // Hot reload evaluates code and adds styles. A build replaces this test with false.
  const isDevelopment = process.env.NODE_ENV === "development";
  return [
    "default-src 'none'",
    `script-src 'self' 'nonce-${nonce}' 'strict-dynamic'${isDevelopment ? " 'unsafe-eval'" : ""}`,
    `style-src 'self' '${isDevelopment ? "unsafe-inline" : `nonce-${nonce}`}'`,
    "img-src 'self' data:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

function refusalPage(error: unknown, nonce: string): Response {
  // These messages are fixed texts, with nothing of the request in them.
  const { message, cure = "" } = failureInfoOf(error);
  const style =
    ":root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:34rem;margin:20vh auto;padding:0 1rem}";
  const html = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Refloat</title><style nonce="${nonce}">${style}</style><main><h1>${message}</h1><p>${cure}</p></main></html>`;
  return new Response(html, {
    status: failureResponse(error).status,
    headers: { "Content-Type": "text/html; charset=utf-8" },
  });
}

function answer(request: NextRequest, nonce: string): Response {
  const { headers, nextUrl } = request;
  const current = settings();
  const isInCluster = current.source.type === "in-cluster";
  const isPage = !/^\/(api\/|metrics$)/.test(nextUrl.pathname);
  try {
    if (nextUrl.pathname !== "/healthz") assertAllowedHost(current, headers);
    const token = nextUrl.searchParams.get("token");
    if (token && !isInCluster && request.method === "GET" && isLaunchToken(current, token)) {
      // The redirect takes the token out of the address bar and the history.
      const clean = nextUrl.clone();
      clean.searchParams.delete("token");
      return NextResponse.redirect(clean, { headers: { "Set-Cookie": sessionCookie(current, headers, token) } });
    }
    const isOpen = OPEN_PATHS.includes(nextUrl.pathname) && (isInCluster || nextUrl.pathname === "/healthz");
    // In a cluster, a page's own guard leads to the sign-in page.
    if (!isOpen && !(isInCluster && isPage)) identify(current, headers);
  } catch (error) {
    return isPage ? refusalPage(error, nonce) : failureResponse(error);
  }
  const forwarded = new Headers(headers);
  forwarded.set("Content-Security-Policy", policyWith(nonce));
  forwarded.set("x-nonce", nonce);
  forwarded.set("x-page", nextUrl.pathname + nextUrl.search);
  return NextResponse.next({ request: { headers: forwarded } });
}

export function frontDoor(request: NextRequest): Response {
  const nonce = btoa(crypto.randomUUID());
  const response = answer(request, nonce);
  response.headers.set("Content-Security-Policy", policyWith(nonce));
  response.headers.set("X-Content-Type-Options", "nosniff");
  response.headers.set("Referrer-Policy", "same-origin");
  response.headers.set("Cross-Origin-Resource-Policy", "same-origin");
  return response;
}
