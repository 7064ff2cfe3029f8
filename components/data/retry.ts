import { isFailure } from "@/lib/kube/failure";
import { useEffect, useEffectEvent } from "react";

export const RETRY_MS = 3000;

/** The cluster or Refloat's server cannot be reached, which may pass by itself. */
export function isOutage(error: unknown): boolean {
  return isFailure(error, "unreachable", "unavailable");
}

/** For streams, which are no queries: calls `retry` at intervals while it is needed. */
export function useRetry(isNeeded: boolean, retry: () => void): void {
  const onTick = useEffectEvent(retry);
  useEffect(() => {
    const timer = isNeeded ? setInterval(onTick, RETRY_MS) : undefined;
    return () => clearInterval(timer);
  }, [isNeeded]);
}
