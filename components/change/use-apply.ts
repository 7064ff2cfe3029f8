import { isServerDown, requestJson } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { store, useStored } from "@/components/data/tab-storage";
import type { Applied } from "@/lib/change/apply";
import type { ApplyRequest } from "@/lib/change/intent";
import { isFailure } from "@/lib/kube/failure";
import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { useApplied } from "./use-applied";
import { APPLY_KEY, lastWriteKey, type Written } from "./written";

/**
 * Sends Apply, and keeps its result for the banner. If the reply is lost, it asks what became of the request,
 * and `isInDoubt` until it knows.
 */
export function useApply(
  title: string,
  handlers: { onSuccess(applied: Applied): void; onError(): void },
): UseMutationResult<Applied, Error, ApplyRequest> & { isInDoubt: boolean } {
  const cluster = useCluster();
  const key = lastWriteKey(cluster.context);
  const earlier = useStored<Written>(key);
  const mutation = useMutation({
    mutationKey: APPLY_KEY,
    ...handlers,
    async mutationFn(request: ApplyRequest) {
      const { fingerprint } = request;
      const written = { title, fingerprint, sentAt: Date.now() };
      store(key, written);
      const applied = await cluster.post("/apply", request).catch(async (error: Error) => {
        // Only Refloat's own answer says that nothing was written. A proxy in between may time out on a long wait.
        const isLost = isServerDown(error) || !isFailure(error) || error.code === "internal";
        const known =
          isLost && (await requestJson<{ applied?: Applied }>(cluster.url("/api/applied", { fingerprint })));
        if (known && known.applied) return known.applied;
        store(key, earlier);
        throw error;
      });
      store(key, { ...written, applied } satisfies Written);
      return applied;
    },
  });
  const unanswered = mutation.isError && earlier && earlier.sentAt >= mutation.submittedAt ? earlier : undefined;
  const { applied: late, isUnknown } = useApplied(unanswered);
  const succeed = useEffectEvent(handlers.onSuccess);
  useEffect(() => void (late && succeed(late)), [late]);
  return { ...mutation, isInDoubt: Boolean(unanswered) && !isUnknown };
}
