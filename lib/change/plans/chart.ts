import { isActedOn } from "@/lib/change/declarations";
import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { liveRevisionsOf } from "@/lib/change/live-release";
import { jobNameOf } from "@/lib/helm/source";
import { annotationOf, HELM_FINALIZERS, MARKS } from "@/lib/kube/marks";
import { type NamespacedName, refOf, subjectRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import { hasOpenJob, planRerun } from "./rerun";

function markUnmanaged(draft: Draft, name: NamespacedName): Promise<void> {
  return draft.patch("HelmChart", name, { metadata: { annotations: { [MARKS.unmanaged]: "true" } } });
}

/** The controller can add its finalizer at any moment until the chart is unmanaged, so the plan counts on it. */
async function removeFinalizer(draft: Draft, chart: HelmChart, afterPodsOf?: NamespacedName): Promise<void> {
  const { finalizers: present = [], deletionTimestamp } = chart.metadata;
  const others = present.filter((finalizer) => !HELM_FINALIZERS.includes(finalizer));
  const isToCome = others.length === present.length;
  if (isToCome && (deletionTimestamp || !isActedOn(chart))) return;
  const unmanaged = await draft.require("HelmChart", refOf(chart));
  const finalizers = isToCome ? [...others, ...HELM_FINALIZERS.slice(0, 1)] : present;
  await draft.patch(
    "HelmChart",
    refOf(chart),
    { metadata: { finalizers: others.length > 0 ? others : null } },
    { before: { ...unmanaged, metadata: { ...unmanaged.metadata, finalizers } }, afterPodsOf, phase: "clean-up" },
  );
  if (isToCome) draft.notes.push({ text: "The controller has yet to add its finalizer. If it does, that goes too." });
}

/** Removes the HelmChart, or ends its deletion, in the one order in which no uninstall can start. */
export async function planKeepRelease(draft: Draft, name: NamespacedName): Promise<void> {
  const chart = await draft.require("HelmChart", name);
  const isDeleting = Boolean(chart.metadata.deletionTimestamp);
  const deleteJob = { ...name, name: jobNameOf(chart, "delete") };
  draft.isFinal = true;
  draft.finishWith ??= { type: "keep-release" };
  // Otherwise the controller would bring the Job and the finalizer straight back.
  await markUnmanaged(draft, name);
  if (isDeleting) await draft.remove("Job", deleteJob);
  // Its next try could uninstall a failed release, and the oldest controllers leave it running.
  else if (await hasOpenJob(draft, chart)) await draft.remove("Job", { ...name, name: jobNameOf(chart, "install") });
  await removeFinalizer(draft, chart, isDeleting ? deleteJob : undefined);
  if (!isDeleting) await draft.remove("HelmChart", name);

  draft.notes.push({
    text: "The Job's cluster-admin binding may stay behind. Remove it afterwards:",
    command: sh`kubectl delete clusterrolebinding ${`helm-${name.namespace}-${name.name}`} --ignore-not-found`,
  });

  const [newest] = (await liveRevisionsOf(draft, chart)) ?? [];
  if (newest?.status === "uninstalling")
    draft.notes.push({
      text: "The uninstall has already begun, so some of the release's objects may be gone.",
      isWarning: true,
    });
  else if (newest)
    draft.notes.push({
      text: "The release stays installed. Manage it with helm, or create a HelmChart of the same name to take it back.",
    });
}

async function planUnmanage(draft: Draft, name: NamespacedName): Promise<void> {
  const chart = await draft.require("HelmChart", name);
  await markUnmanaged(draft, name);
  if (!(await hasOpenJob(draft, chart))) return;
  // The controllers that claim their charts are those that clean up after one that they let go.
  if (annotationOf(chart, MARKS.claimedBy))
    return void draft.notes.push({ text: "The controller then deletes its Job, so no further try is made." });
  draft.notes.push({
    text: "Its present Job has not finished and goes on trying, under its failure policy. To end that too:",
    command: sh`kubectl delete job ${jobNameOf(chart, "install")} -n ${name.namespace}`,
    isWarning: true,
  });
}

export async function planChartAction(draft: Draft, { chart, action }: IntentOf<"chart">): Promise<void> {
  if (action === "keep-release") {
    draft.title = `Delete the HelmChart ${chart.name} and keep its release`;
    return planKeepRelease(draft, chart);
  }
  draft.subject = subjectRef("HelmChart", chart);
  draft.title = action === "rerun" ? `Run ${chart.name} again` : `Stop managing ${chart.name}`;
  return action === "rerun" ? planRerun(draft, chart) : planUnmanage(draft, chart);
}
