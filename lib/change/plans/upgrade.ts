import type { Draft } from "@/lib/change/draft";
import type { IntentOf } from "@/lib/change/intent";
import { jobImagesOf } from "@/lib/change/job-images";
import { liveRevisionsOf } from "@/lib/change/live-release";
import { setPolicy } from "@/lib/change/policy";
import { keepOneValue, setInConfig } from "@/lib/change/values-edit";
import { upgradeCopiesOf } from "@/lib/helm/ignored-settings";
import { layersOf, mergeLayers } from "@/lib/helm/layers";
import { copiedOver } from "@/lib/helm/moved-values";
import { uniqueBy } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { formatPath, getIn } from "@/lib/kube/json";
import { MARKS } from "@/lib/kube/marks";
import { pathOf, subjectRef } from "@/lib/kube/refs";
import { countOf, listOf } from "@/lib/kube/text";

/** The changes that make a cluster ready for an upgrade. */

/** Within a HelmChartConfig. The values are read from it now, so that none passes through a page. */
export async function planMoveValues(
  draft: Draft,
  { chart, copies, removals }: IntentOf<"move-values">,
): Promise<void> {
  const valuesNow = async (path: string[]): Promise<ReturnType<typeof getIn>> =>
    getIn(mergeLayers(layersOf(await draft.require("HelmChartConfig", chart), undefined)), path);
  draft.title = `Prepare the values of ${chart.name} for the upgrade`;
  draft.subject = subjectRef("HelmChart", chart);
  const moved = await Promise.all(copies.map(async ({ from, to }) => ({ from, to, value: await valuesNow(from) })));
  // First, since a new key can lie under an old one.
  for (const path of removals) await setInConfig(draft, chart, { path });
  for (const { from, to, value: old } of moved) {
    const value = old === undefined ? undefined : copiedOver(await valuesNow(to), old);
    if (value === undefined)
      throw new Failure(
        "conflict",
        `${formatPath(from)} is gone from the HelmChartConfig, or ${formatPath(to)} is set already.`,
        {
          cure: "Check the upgrade again.",
        },
      );
    await setInConfig(draft, chart, { path: to, value });
  }
  await keepOneValue(draft, chart);
  if (removals.length > 0) return;
  const all = [...upgradeCopiesOf(await draft.require("HelmChartConfig", chart)), ...copies];
  const note = JSON.stringify(uniqueBy(all, ({ from, to }) => JSON.stringify([from, to])));
  await draft.patch("HelmChartConfig", chart, { metadata: { annotations: { [MARKS.copiedForUpgrade]: note } } });
  draft.notes.push({
    text: "The annotation keeps the new keys from counting as ignored. Remove the old keys after the upgrade: Refloat then shows them as ignored, and offers to.",
  });
}

export async function planProtection(draft: Draft, { charts }: IntentOf<"protect">): Promise<void> {
  const chosen = jobImagesOf(await draft.context.inspector())
    .rows.filter((row) => charts.some((chart) => pathOf(chart) === pathOf(row)))
    .sort((a, b) => Number(a.isVital) - Number(b.isVital));
  const [first] = chosen;
  if (!first) throw new Failure("invalid", "Choose at least one chart.");
  const isBulk = (draft.isOneAtATime = chosen.length > 1);
  draft.title = `Give ${isBulk ? countOf(chosen.length, "chart") : first.name} a safer policy`;
  draft.subject = isBulk ? undefined : subjectRef("HelmChart", first);
  const policies = new Set<string>();
  const skipped: string[] = [];
  for (const row of chosen) {
    const [newest] = (await liveRevisionsOf(draft, await draft.require("HelmChart", row))) ?? [];
    // A config with no policy gets reinstall from the new CRDs, and would then win over its chart.
    const holder = (await draft.read("HelmChartConfig", row)) ? "HelmChartConfig" : undefined;
    if (newest?.status === "deployed") policies.add(await setPolicy(draft, row, undefined, holder));
    else skipped.push(row.name);
  }
  if (isBulk)
    draft.notes.push({
      text: "Each chart runs once more, one at a time, with the CNI and DNS last. A failure stops the rest.",
    });
  if (policies.has("abort"))
    draft.notes.push({
      text: "Under abort, a failed release waits for you. Change it to retry once the controller knows that.",
    });
  if (skipped.length > 0)
    draft.notes.push({
      text: `Left out, since their release is not known to be deployed: ${listOf(skipped, 12)}.`,
      isWarning: true,
    });
}
