import type { Draft } from "@/lib/change/draft";
import { type Forecast, forecastOf } from "@/lib/change/forecast";
import type { ChangeRequest } from "@/lib/change/intent";
import { type Outcome, outcomeOf } from "@/lib/change/outcome";
import type { Preview } from "@/lib/change/preview";
import { doomedBy } from "@/lib/change/stakes";
import { uniqueBy } from "@/lib/kube/collections";
import { describeRef, keyOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import { rehearsalOf } from "./forecast-run";
import { type Rehearsal, skipped } from "./report";

/** Adds a rehearsal to each outcome whose Job starts Helm, and with it the losses that only a rehearsal can foresee. */

async function withLosses(draft: Draft, forecast: Forecast, outcome: Outcome, rehearsal: Rehearsal): Promise<Outcome> {
  const { run } = forecast;
  const { failures, adopted, changes } = rehearsal;
  // A Job marks a release that was cut off as failed before it upgrades, so there any error leaves it so.
  const leavesFailed = failures.some(({ failsRelease }) => failsRelease || run.state === "interrupted");
  // A first install that fails takes with it only what it has made itself, unless it has adopted something.
  const hasMuchToLose = run.action !== "install" || adopted.length > 0;
  if (leavesFailed && hasMuchToLose && run.onFailure === "reinstall") {
    const deletes = uniqueBy([...(await doomedBy(draft, forecast)), ...adopted], keyOf);
    const summary =
      outcome.action === "reinstall"
        ? outcome.summary
        : `The ${run.action} will fail. Under the reinstall policy, the next try then uninstalls the release.`;
    return { ...outcome, action: "reinstall", summary, ifItFails: undefined, mayUninstall: true, deletes, rehearsal };
  }
  const vital = changes
    .filter(({ isVital }) => isVital)
    .map(({ action, diff, ...object }) => ({ ...object, isVital: true }));
  if (run.action !== "upgrade" || vital.length === 0) return { ...outcome, rehearsal };
  return {
    ...outcome,
    summary: `${outcome.summary} That deletes ${listOf(vital.map(describeRef))}, with all that is stored there.`,
    mayUninstall: true,
    isDeletionOnly: !outcome.mayUninstall,
    deletes: uniqueBy([...vital, ...outcome.deletes], keyOf),
    rehearsal,
  };
}

async function rehearsed(draft: Draft, outcome: Outcome, request: ChangeRequest): Promise<Outcome> {
  const forecast = await forecastOf(draft, outcome.chart);
  const { job, chart, run } = forecast;
  if (job !== "install" || !chart || run.action === "abort" || run.action === "refuse") return outcome;
  if (request.rehearsal === false) return { ...outcome, rehearsal: skipped("You chose to skip it.") };
  const given = request.chartArchive ? Buffer.from(request.chartArchive, "base64") : undefined;
  const { rehearsal, accepted } = await rehearsalOf(draft, { ...forecast, chart }, given);
  // The conflicts were worked out from the old manifest, and the new one may agree with what others have set.
  for (const object of accepted) draft.accepted.add(keyOf(object));
  const current = outcome.conflicts ? await outcomeOf(draft, outcome.chart) : outcome;
  return withLosses(draft, forecast, current, rehearsal);
}

export async function withRehearsals(draft: Draft, preview: Preview, request: ChangeRequest): Promise<Preview> {
  const outcomes: Outcome[] = [];
  for (const outcome of preview.outcomes) outcomes.push(await rehearsed(draft, outcome, request));
  return { ...preview, outcomes };
}
