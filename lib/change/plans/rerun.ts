import type { Draft } from "@/lib/change/draft";
import { jobNameOf, sourceTypeOf } from "@/lib/helm/source";
import { Failure, ignoring } from "@/lib/kube/failure";
import { isUnmanaged } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import { type NamespacedName, refOf } from "@/lib/kube/refs";
import type { HelmChart, Job } from "@/lib/kube/types";

export function isOpen(job: Job): boolean {
  return !isTrue(job, "Complete") && !isTrue(job, "Failed");
}

/** Undefined also where it may not be read. */
export function installJobOf(draft: Draft, chart: HelmChart): Promise<Job | undefined> {
  return draft.read("Job", { ...refOf(chart), name: jobNameOf(chart, "install") }).catch(ignoring("forbidden"));
}

/** Whether the chart's install Job is still trying. */
export async function hasOpenJob(draft: Draft, chart: HelmChart): Promise<boolean> {
  const job = await installJobOf(draft, chart);
  return job !== undefined && isOpen(job);
}

export async function planRerun(draft: Draft, name: NamespacedName): Promise<void> {
  const chart = await draft.require("HelmChart", name);
  if (isUnmanaged(chart) || sourceTypeOf(chart) === "none") {
    throw new Failure("refused", `The controller passes over ${name.name}, so it would make no new Job.`, {
      cure: isUnmanaged(chart) ? "Remove the unmanaged annotation first." : "Give the chart a source first.",
    });
  }
  draft.reruns.push(name);
}
