import { useCluster } from "@/components/data/cluster";
import { useView } from "@/components/data/queries";
import { useStored } from "@/components/data/tab-storage";
import type { Applied } from "@/lib/change/apply";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { MINUTE, SECOND } from "@/lib/kube/time";
import { useIsMutating } from "@tanstack/react-query";
import { APPLY_KEY } from "./use-apply";
import { lastWriteKey, type Written } from "./written";

/** A run, and the try that follows its failure, end well within this. */
const WATCH_FOR = 20 * MINUTE;

/** What has come of a write by now. */
export function useApplied(written: Written | undefined): { applied?: Applied; isAnswered: boolean } {
  const { fingerprint, sentAt = 0 } = written ?? {};
  const isApplying = useIsMutating({ mutationKey: APPLY_KEY }) > 0;
  const { data } = useView("/applied", {
    query: { fingerprint, sentAt },
    enabled: Boolean(written) && !isApplying,
    refetchInterval: () => Date.now() - sentAt < WATCH_FOR && 3 * SECOND,
  });
  return { applied: data?.applied ?? written?.applied, isAnswered: Boolean(data) };
}

/** Whether this tab's last write put the subject in a file that no server has come to yet. */
export function useAwaitsScan(subject: SubjectRef): boolean {
  const written = useStored<Written>(lastWriteKey(useCluster().context));
  const { subject: own, files } = written?.applied ?? {};
  const { applied } = useApplied(own && files && keyOf(own) === keyOf(subject) ? written : undefined);
  return applied?.files?.some(({ state }) => state === "waiting") ?? false;
}
