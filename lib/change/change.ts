import { Failure } from "@/lib/kube/failure";
import { type Applied, carryOut, refusalOf } from "./apply";
import { Draft } from "./draft";
import type { ApplyRequest, ChangeRequest, Intent } from "./intent";
import { chartsAffectedBy, outcomeOf } from "./outcome";
import type { ChangeContext, Plan } from "./plan";
import { planAdoption } from "./plans/adopt";
import { planChartAction } from "./plans/chart";
import { planEdit } from "./plans/edit";
import { planFix } from "./plans/fix";
import { planHosts } from "./plans/hosts";
import { planJobImage, warnOfOldImages } from "./plans/job-image";
import { dropNeedlessRerun } from "./plans/rerun";
import { planUndo } from "./plans/undo";
import { setPolicy } from "./policy";
import { type Preview, previewOf } from "./preview";

/** The one way from a wish to a write, for pages and commands alike. */

function planIntent(draft: Draft, intent: Intent): Promise<void> {
  switch (intent.type) {
    case "edit":
      return planEdit(draft, intent);
    case "fix":
      return planFix(draft, intent);
    case "chart":
      return planChartAction(draft, intent);
    case "job-image":
      return planJobImage(draft, intent);
    case "adopt":
      return planAdoption(draft, intent);
    case "hosts":
      return planHosts(draft, intent);
    case "undo":
      return planUndo(draft, intent);
  }
}

async function prepare(
  context: ChangeContext,
  { intent, saferPolicy }: ChangeRequest,
): Promise<{ draft: Draft; plan: Plan; preview: Preview }> {
  const draft = new Draft(context);
  await planIntent(draft, intent);
  for (const chart of saferPolicy ? chartsAffectedBy(draft) : []) {
    if ((await outcomeOf(draft, chart)).saferPolicy) await setPolicy(draft, chart);
  }
  await dropNeedlessRerun(draft);
  await warnOfOldImages(draft);
  const plan = draft.finish();
  return { draft, plan, preview: await previewOf(draft, plan) };
}

export async function previewChange(context: ChangeContext, request: ChangeRequest): Promise<Preview> {
  return (await prepare(context, request)).preview;
}

/** Plans and checks all over again, against the cluster as it is now. */
export async function applyChange(context: ChangeContext, request: ApplyRequest): Promise<Applied> {
  const { draft, plan, preview } = await prepare(context, request);
  // Sent again after a lost reply, a request finds nothing left to do.
  if (plan.writes.length === 0) return { done: [], left: [], subject: plan.subject };
  if (preview.fingerprint !== request.fingerprint) {
    throw new Failure("conflict", "The cluster has changed since this preview was made, so nothing was written.", {
      cure: "Review the change again.",
    });
  }
  const refusal = refusalOf(preview, request);
  if (refusal) throw refusal;
  return carryOut(draft, plan, request);
}
