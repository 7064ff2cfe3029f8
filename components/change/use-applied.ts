import { useCluster } from "@/components/data/cluster";
import { POLL, useView } from "@/components/data/queries";
import { store, useStored } from "@/components/data/tab-storage";
import type { Applied } from "@/lib/change/apply";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { MINUTE } from "@/lib/kube/time";
import { useIsMutating } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { APPLY_KEY, lastWriteKey, type Written } from "./written";

/** A run, and the try that follows its failure, end well within this. */
const WATCH_FOR = 20 * MINUTE;

/** What has come of this tab's last write by now. `isUnknown` if Refloat's server has no record of it. */
export function useApplied(written: Written | undefined): { applied?: Applied; isUnknown: boolean } {
  const key = lastWriteKey(useCluster().context);
  const { fingerprint, sentAt = 0 } = written ?? {};
  const isApplying = useIsMutating({ mutationKey: APPLY_KEY }) > 0;
  const { data } = useView("/applied", {
    query: { fingerprint, sentAt },
    enabled: Boolean(written) && !isApplying,
    refetchInterval: () => Date.now() - sentAt < WATCH_FOR && POLL.refetchInterval,
  });
  // So that a reload in an outage does not go back to the first answer.
  const keep = useEffectEvent((applied: Applied) => written && store(key, { ...written, applied } satisfies Written));
  useEffect(() => void (data?.applied && keep(data.applied)), [data?.applied]);
  return { applied: data?.applied ?? written?.applied, isUnknown: Boolean(data && !data.applied) };
}

/** Whether this tab's last write put a change of the subject in a file that no server has come to yet. */
export function useAwaitsScan(subject: SubjectRef | undefined): boolean {
  const written = useStored<Written>(lastWriteKey(useCluster().context));
  const { subject: own, files } = written?.applied ?? {};
  const isOwn = subject && own && files && keyOf(own) === keyOf(subject);
  const { applied, isUnknown } = useApplied(isOwn ? written : undefined);
  return !isUnknown && Boolean(applied?.files?.some(({ state }) => state === "waiting"));
}
