import type { Applied } from "@/lib/change/apply";
import { resultOf } from "@/lib/change/change";
import { type FileResult, followFiles } from "@/lib/change/files/follow";
import type { Loss } from "@/lib/change/losses";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { FOLLOW_TIMEOUT, prepareToFollow } from "@/lib/inspect/follow";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { reportOf } from "@/lib/inspect/report";
import { isPresent } from "@/lib/kube/collections";
import { ignoring } from "@/lib/kube/failure";
import { keyOf, pathOf, type SubjectRef } from "@/lib/kube/refs";
import { MINUTE } from "@/lib/kube/time";
import { formatReport } from "./check-text";
import { tell } from "./output";

/** Follows a write until it is known what came of it. */

export interface Aftermath {
  exitCode: number;
  losses?: Loss[];
  files?: FileResult[];
  /** The subject's verdict, as lines. */
  report: string[];
}

/** Long enough for the next try after a first failure. */
const NEXT_TRY = MINUTE;

/** If the run has failed and the next try will uninstall, whether that has happened yet. */
function uninstallOf(inspector: Inspector, ref: SubjectRef): (() => boolean) | undefined {
  const chartNow = (): ChartSubject | undefined => {
    const subject = inspector.get(keyOf(ref))?.subject;
    return subject && isChart(subject) ? subject : undefined;
  };
  const chart = chartNow();
  if (!chart?.isToInstall || chart.isIgnored || chart.nextRun().action !== "reinstall") return undefined;
  const failedAt = chart.newest?.createdAt ?? 0;
  return () => !chartNow()?.revisions.some(({ createdAt }) => createdAt <= failedAt);
}

/** Call this before the write. Where a loss was allowed, the chart is followed unless `wait` says 0. */
export async function prepareAftermath(
  context: ChangeContext,
  { subject, watchFirst, outcomes, isSlow, fingerprint }: Preview,
  wait = outcomes.some(({ mayUninstall }) => mayUninstall) ? FOLLOW_TIMEOUT : 0,
): Promise<(applied: Applied) => Promise<Aftermath>> {
  const subjects = wait > 0 ? [watchFirst, subject].filter(isPresent) : [];
  const inspector = subjects.length > 0 ? await context.inspector() : undefined;
  const follows = inspector ? subjects.map((ref) => ({ ref, follow: prepareToFollow(inspector, ref) })) : [];
  const lossesNow = async (): Promise<Loss[] | undefined> =>
    (await resultOf(context, fingerprint).catch(ignoring("unreachable", "unavailable", "forbidden")))?.losses;
  const outcomeOn = (ref: Pick<SubjectRef, "namespace" | "name">): Preview["outcomes"][number] | undefined =>
    outcomes.find(({ chart }) => pathOf(chart) === pathOf(ref));

  return async ({ failure, files: written }) => {
    const deadline = Date.now() + wait;
    const isFollowed = written && !failure && wait > 0;
    if (isFollowed) for (const { state, text } of written) if (state === "waiting") tell(text);
    const files = isFollowed ? await followFiles(context, written, () => Date.now() > deadline) : undefined;
    const unapplied = files?.find(({ awaited, state }) => awaited && state !== "applied");
    if (unapplied)
      return { exitCode: unapplied.state === "failed" ? 1 : 2, losses: await lossesNow(), files, report: [] };
    if (failure || !inspector) return { exitCode: failure ? 2 : 0, files, report: [] };
    let [exitCode, report, told]: [number, string[], string?] = [0, []];
    for (const { ref, follow } of follows) {
      const followed = await follow({
        expectsRun: (outcomeOn(ref)?.action ?? "nothing") !== "nothing",
        isSlow: isSlow && ref === subject,
        timeout: Math.max(0, deadline - Date.now()),
        signal: context.signal,
        onChange: ({ verdict: { state, activity } }) =>
          state === "working" && activity !== told && tell((told = activity ?? "")),
      });
      const isUninstalled = followed.isTimedOut ? undefined : uninstallOf(inspector, ref);
      if (isUninstalled && !(await lossesNow())?.length) {
        tell("The run has failed. Under the reinstall policy, its next try uninstalls the release.");
        await inspector.until(isUninstalled, Math.min(NEXT_TRY, deadline - Date.now()), context.signal);
      }
      const isUnfinished = followed.isTimedOut || context.signal?.aborted;
      if (isUnfinished)
        tell("All is written, but its outcome was not waited for. `refloat check` shows how it goes on.");
      const verdict = followed.judgement && reportOf(inspector, followed.judgement);
      report = [...report, ...(verdict ? formatReport(verdict) : [])];
      exitCode =
        verdict?.state === "stuck" && !context.signal?.aborted
          ? 1
          : isUnfinished || verdict?.state === "unknown"
            ? 2
            : 0;
      if (exitCode === 0) continue;
      if (ref === watchFirst) tell(`${ref.name} has not come back ready. The preview above gives the way back.`);
      break;
    }
    const losses = await lossesNow();
    const isUnwanted = losses?.some(({ chart, isUnfinished }) => isUnfinished || !outcomeOn(chart)?.mayUninstall);
    return { exitCode: exitCode || (isUnwanted ? 1 : 0), losses, files, report };
  };
}
