import { clusterIdOf } from "@/lib/cluster/identity";
import { isPresent } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { keyOf, type NamespacedName, subjectRef } from "@/lib/kube/refs";
import { baseNameOf } from "@/lib/manifest/file-name";
import { type Applied, carryOut } from "./apply";
import { runToEnd } from "./bulk";
import { refusalOf } from "./consent";
import { chartsAffectedBy } from "./declarations";
import { Draft } from "./draft";
import { fileResultNow } from "./files/follow";
import { withFileLosses } from "./files/losses";
import { warnOfServers } from "./files/preview";
import { routeToFiles } from "./files/route";
import { isOfOtherCluster, otherCluster } from "./fingerprint";
import { forecastOf } from "./forecast";
import type { ChartChange } from "./fork";
import type { ApplyRequest, ChangeRequest, Intent } from "./intent";
import { type Inventory, inventoryOf, lossesOf } from "./losses";
import { outcomeOf } from "./outcome";
import { batchesOf } from "./phases";
import { type ChangeContext, chartOfWrite, isSent, type Plan, type Write } from "./plan";
import { planAdoption } from "./plans/adopt";
import { planChartAction } from "./plans/chart";
import { planClusterJobImage } from "./plans/drop-in";
import { planEdit } from "./plans/edit";
import { planFileEdit } from "./plans/file";
import { planFix } from "./plans/fix";
import { planFork, planPlaceFork } from "./plans/fork";
import { planHosts } from "./plans/hosts";
import { planJobImage, warnOfPinnedImages } from "./plans/job-image";
import { planUndo } from "./plans/undo";
import { planMoveValues, planProtection } from "./plans/upgrade";
import { type Preview, previewOf } from "./preview";
import { dropReceipt, keepReceipt, receiptOf, type Underway } from "./receipts";
import { withRehearsals } from "./rehearsal/outcomes";
import { awaitHelm } from "./running-helm";
import { addSafeguards } from "./safeguards";

/** The one way from a wish to a write, for pages and commands alike. */

async function planIntent(draft: Draft, intent: Intent): Promise<void> {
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
    case "move-values":
      return planMoveValues(draft, intent);
    case "protect":
      return planProtection(draft, intent);
    case "file":
      return planFileEdit(draft, intent);
    case "fork":
      return planFork(
        draft,
        intent,
        intent.change ? await chartChangeOf(draft.context, intent.change) : (chart) => chart,
      );
    case "place-fork":
      return planPlaceFork(draft, intent);
    case "cluster-job-image":
      return planClusterJobImage(draft, intent);
    case "undo":
      return planUndo(draft, intent);
  }
}

export interface Prepared {
  draft: Draft;
  plan: Plan;
  preview: Preview;
}

/** One apply, from its first check to its last write. */
interface Applying {
  request: ApplyRequest;
  /** The pods whose Helm has been waited for. */
  awaited: Set<string>;
  inventories: Inventory[];
}

/** `boundTo` begins with the id of the cluster that the user saw, if they have seen one. */
export async function prepare(
  context: ChangeContext,
  request: ChangeRequest,
  boundTo?: string,
  earlier?: Draft,
): Promise<Prepared> {
  const draft = new Draft(context, request.interrupt);
  draft.offer = earlier?.offer;
  draft.isLiveOnly = Boolean(request.liveOnly);
  if (boundTo && isOfOtherCluster(boundTo, await draft.clusterId())) throw otherCluster(context);
  await planIntent(draft, request.intent);
  await routeToFiles(draft);
  await addSafeguards(draft, request);
  await routeToFiles(draft);
  await warnOfServers(draft);
  await warnOfPinnedImages(draft);
  const plan = draft.finish();
  const preview = await withRehearsals(draft, await previewOf(draft, plan), request);
  return { draft, plan, preview: await withFileLosses(draft, preview, request) };
}

/** For a fork: what a change would make of packaged charts, on which it cannot last. Nothing is written. */
export async function chartChangeOf(context: ChangeContext, intent: Intent): Promise<ChartChange> {
  const { plan } = await prepare(context, {
    intent: intent.type === "edit" ? { ...intent, keepOnChart: true } : intent,
    saferPolicy: false,
    rehearsal: false,
  });
  return (chart) =>
    plan.writes.findLast(({ ref }) => keyOf(ref) === keyOf(subjectRef("HelmChart", chart.metadata)))?.after ?? chart;
}

export async function previewChange(context: ChangeContext, request: ChangeRequest): Promise<Preview> {
  const { preview } = await prepare(context, request, request.clusterId);
  dropReceipt(context, preview.fingerprint);
  return preview;
}

/** Waits for one Helm that the draft would cut off. Each pod is waited for once. Resolves to whether it waited. */
async function waitForHelm(draft: Draft, charts: NamespacedName[], awaited: Set<string>): Promise<boolean> {
  for (const name of charts) {
    const { before, helm, waitsForHelm } = await forecastOf(draft, name);
    if (!waitsForHelm || !before.chart || typeof helm !== "object" || awaited.has(helm.pod)) continue;
    awaited.add(helm.pod);
    await awaitHelm(draft.context, before.chart, helm);
    return true;
  }
  return false;
}

/**
 * The last look before a write, since a rehearsal or an earlier chart has taken time. It starts no Helm, so that it
 * fits between two tries of a Job that keeps failing.
 */
async function checkLast(planned: Draft, writes: Write[], charts: NamespacedName[], applying: Applying): Promise<void> {
  const { request, awaited, inventories } = applying;
  let draft: Draft;
  do {
    draft = planned.afresh(writes);
    const outcomes = await Promise.all(charts.map((chart) => outcomeOf(draft, chart)));
    const refusal = refusalOf({ problems: [], writes: [], outcomes }, request);
    if (refusal) throw refusal;
  } while (await waitForHelm(draft, charts, awaited));
  for (const chart of charts) inventories.push(...[await inventoryOf(draft, chart)].filter(isPresent));
}

/** Plans and checks all over again, against the cluster as it is now. */
async function check(context: ChangeContext, request: ApplyRequest, earlier?: Draft): Promise<Prepared> {
  const prepared = await prepare(context, request, request.fingerprint, earlier);
  const { plan, preview } = prepared;
  if (plan.writes.length === 0) return prepared;
  if (preview.fingerprint !== request.fingerprint) {
    const [file] = plan.writes.flatMap((write) => write.file ?? []);
    const what = file ? `The cluster, or a server's ${baseNameOf(file.path)},` : "The cluster";
    throw new Failure("conflict", `${what} has changed since this preview was made, so nothing was written.`, {
      cure: "Review the change again.",
    });
  }
  const refusal = refusalOf(preview, request);
  if (refusal) throw refusal;
  return prepared;
}

async function checkAndApply(
  context: ChangeContext,
  request: ApplyRequest,
  { inventories, run }: Underway,
): Promise<Applied> {
  const applying = { request, inventories, awaited: new Set<string>() };
  const first = await check(context, request);
  const charts = chartsAffectedBy(first.draft);
  const hasWaited = !first.plan.isOneAtATime && (await waitForHelm(first.draft, charts, applying.awaited));
  const { draft, plan } = hasWaited ? await check(context, request, first.draft) : first;
  if (plan.writes.length === 0) return { done: [], left: [], subject: plan.subject };
  if (!plan.isOneAtATime) {
    await checkLast(draft, plan.writes, charts, applying);
    return carryOut(draft, plan, (_, sendAll) => sendAll());
  }
  const chartOf = (batch: Write[]): NamespacedName | undefined => batch.map(chartOfWrite).find(isPresent);
  run.title = plan.title;
  run.charts = batchesOf(plan)
    .filter((batch) => batch.some(isSent))
    .map(chartOf)
    .filter(isPresent);
  return carryOut(draft, plan, async (batch, sendAll) => {
    const chart = chartOf(batch);
    if (!chart) return sendAll();
    await checkLast(draft, batch, [chart], applying);
    const stillStuck = await runToEnd({ context, isRestoring: draft.isRestoring }, chart, sendAll);
    run.finished++;
    return stillStuck;
  });
}

function stoppable(context: ChangeContext, { stopper }: Underway): ChangeContext {
  return { ...context, signal: AbortSignal.any([context.signal, stopper.signal].filter(isPresent)) };
}

/** Sent again after a lost reply, a request writes nothing, and gets the Undo of the first. */
export async function applyChange(context: ChangeContext, request: ApplyRequest): Promise<Applied> {
  const { fingerprint } = request;
  const receipt = receiptOf(context, fingerprint);
  if (!receipt)
    return keepReceipt(context, fingerprint, (underway) =>
      checkAndApply(stoppable(context, underway), request, underway).catch((error: unknown) => {
        underway.stopper.signal.throwIfAborted();
        throw error;
      }),
    );
  if (isOfOtherCluster(fingerprint, await clusterIdOf(context.client))) throw otherCluster(context);
  const earlier = await receipt.applied;
  return earlier.failure ? earlier : { ...earlier, done: [] };
}

/** What the apply with this fingerprint came to, with all that has been lost since. Undefined if none wrote anything. */
export async function resultOf(context: ChangeContext, fingerprint: string): Promise<Applied | undefined> {
  const receipt = receiptOf(context, fingerprint);
  const applied = await receipt?.applied;
  if (!receipt || !applied) return undefined;
  if (isOfOtherCluster(fingerprint, await clusterIdOf(context.client))) return applied;
  applied.files &&= await Promise.all(applied.files.map((file) => fileResultNow(context, file)));
  return { ...applied, losses: await lossesOf(context.client, receipt.inventories) };
}
