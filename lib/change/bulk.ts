import { RULES } from "@/lib/diagnose/registry";
import { prepareToFollow } from "@/lib/inspect/follow";
import { reportOf } from "@/lib/inspect/report";
import { Failure } from "@/lib/kube/failure";
import { keyOf, type NamespacedName, subjectRef } from "@/lib/kube/refs";
import type { Draft } from "./draft";

/** One chart's turn in a bulk edit of job images. */

/** Waits for the run to end. Throws if the edit has broken the chart, and tells of a fault that it had before. */
export async function runToEnd(
  { context, isRestoring }: Pick<Draft, "context" | "isRestoring">,
  chart: NamespacedName,
  write: () => Promise<void>,
): Promise<string | undefined> {
  const [inspector, subject] = [await context.inspector(), subjectRef("HelmChart", chart)];
  const wasStuck = inspector.get(keyOf(subject))?.verdict.state === "stuck";
  const follow = prepareToFollow(inspector, subject);
  await write();
  const { judgement, isTimedOut } = await follow({ expectsRun: true, signal: context.signal });
  context.signal?.throwIfAborted();
  const report = judgement && reportOf(inspector, judgement);
  const [cause] = report?.state === "stuck" ? report.findings : [];
  if (!isTimedOut && report?.state !== "unknown") {
    // One that waits for the network or DNS is waiting for a chart that comes later.
    if (!cause || cause.blockedBy) return undefined;
    const rule = RULES.find(({ code }) => code === cause.code);
    // An undo brings back the image that a chart had, and with it any fault that the edit cured.
    if (rule?.concernsJobImage ? isRestoring : wasStuck) return `${chart.name}: ${cause.summary}`;
  }
  const reason = cause?.summary ?? (isTimedOut ? "its run did not finish in time" : "how its run ended cannot be seen");
  throw new Failure("refused", `Stopped after ${chart.name}: ${reason}.`);
}
