import type { Evidence } from "@/lib/diagnose/finding";
import type { FixOffer } from "@/lib/diagnose/fix";
import { simpleFix } from "@/lib/diagnose/offers";
import { chartOf } from "@/lib/diagnose/reasons/change";
import type { TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { PATIENCE } from "@/lib/diagnose/subjects/wait";
import { releaseWant } from "@/lib/diagnose/wants";
import { unique } from "@/lib/kube/collections";
import { formatPath, getIn, jsonEqual, leavesOf } from "@/lib/kube/json";
import { listOf } from "@/lib/kube/text";
import { createdAt } from "@/lib/kube/time";

/** If the failing pod came with a change of values, which keys changed, and the way back. */
export function lastChangeOf({ subject, world, object, owner }: TroubledPod): {
  evidence?: Evidence;
  fixes: FixOffer[];
} {
  const chart = chartOf(subject);
  const [newest, before] = chart?.revisions ?? [];
  const cameWithIt = newest && Math.abs(createdAt(object) - newest.createdAt) < PATIENCE;
  if (!chart || !cameWithIt || before?.status !== "superseded" || owner.role !== "workload") return { fixes: [] };
  const [now, then] = [chart.releaseFacts()?.config, world.fetch(releaseWant(before))?.config];
  const paths = now && then ? [...leavesOf(now), ...leavesOf(then)].map(({ path }) => path) : [];
  const keys = unique(paths.filter((path) => !jsonEqual(getIn(now, path), getIn(then, path))).map(formatPath));
  if (keys.length === 0) return { fixes: [] };
  return {
    evidence: {
      source: `Release ${chart.release.name}, revision ${newest.number}`,
      text: `This pod came with a change of ${listOf(keys, 8)}.`,
    },
    fixes: [
      simpleFix("restore-values", `Restore the values of revision ${before.number}`, {
        type: "restore-values",
        revision: before.number,
      }),
    ],
  };
}
