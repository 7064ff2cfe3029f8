import { debuglog } from "node:util";
import { ApiError } from "../api";

const debug = debuglog("sandbox");

/**
 * Reports an error from background work. Refusals and outages are a controller's daily life, and tests cause them
 * on purpose, so they show only with NODE_DEBUG=sandbox. Anything else is a bug in a stand-in.
 */
export function report(context: string, error: unknown): void {
  if (error instanceof ApiError) debug("%s: %d %s", context, error.status, error.message);
  else if (!(error instanceof Error && error.name === "AbortError")) console.error(`sandbox: ${context}:`, error);
}
