import type { Draft } from "@/lib/change/draft";
import { chartsTouchedBy, RERUN_MARK, startsRun } from "@/lib/change/outcome";
import { isJobRemoval } from "@/lib/change/plan";
import { jobNameOf } from "@/lib/helm/source";
import { annotationOf } from "@/lib/kube/marks";
import type { NamespacedName } from "@/lib/kube/refs";

export async function planRerun(draft: Draft, name: NamespacedName): Promise<void> {
  const chart = await draft.require("HelmChart", name);
  const jobName = { ...name, name: jobNameOf(chart, chart.metadata.deletionTimestamp ? "delete" : "install") };
  const job = await draft.read("Job", jobName);
  await draft.remove("Job", jobName);
  // Without an ownerReference the controller does not notice that the Job is gone.
  if (job && job.metadata.ownerReferences?.length) return;
  if (!job && (await startsRun(draft, name))) return;
  const count = String((Number(annotationOf(chart, RERUN_MARK)) || 0) + 1);
  await draft.patch("HelmChart", name, { metadata: { annotations: { [RERUN_MARK]: count } } }, {});
}

/** A change to the spec replaces the Job by itself. Two runs at once could each take the other's work for a failure. */
export async function dropNeedlessRerun(draft: Draft): Promise<void> {
  const removal = draft.writes.find((write) => isJobRemoval(write) && write.ref.name.startsWith("helm-install-"));
  const [chart] = removal ? chartsTouchedBy([removal]) : [];
  if (!chart || !(await startsRun(draft, chart))) return;
  // What the run needs, such as a Secret or adopted objects, must be there when it starts.
  const isOwn = ({ ref }: (typeof draft.writes)[number]): boolean =>
    ref.kind.startsWith("HelmChart") && ref.name === chart.name;
  const rest = draft.writes.filter((write) => write !== removal);
  draft.writes = [...rest.filter((write) => !isOwn(write)), ...rest.filter(isOwn)];
}
