import type { Applied } from "@/lib/change/apply";
import { applyChange } from "@/lib/change/change";
import { refusalOf } from "@/lib/change/consent";
import type { Intent } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import type { Preview } from "@/lib/change/preview";
import { KubeClient } from "@/lib/cluster/client";
import { listContexts } from "@/lib/cluster/kubeconfig";
import { kubeconfigsOf, type Target } from "@/lib/inspect/open";
import { once } from "@/lib/kube/collections";
import { Failure, isFailure } from "@/lib/kube/failure";
import { describeRef } from "@/lib/kube/refs";
import { randomUUID } from "node:crypto";
import { type Aftermath, prepareAftermath } from "./aftermath";
import { previewForCarrying, snapshotContextOf } from "./carry-back";
import { formatSteps } from "./check-text";
import { connect } from "./connect";
import { describeFailure, paint, print, printFailure, printJson, tell } from "./output";
import { formatPreview } from "./preview-text";
import { previewWithProgress, type RehearsalOptions, rehearsalRequestOf, rehearsalSettingsOf } from "./rehearse";

/** What the commands that write have in common. */

export interface WriteOptions extends Target, RehearsalOptions {
  yes?: boolean;
  dryRun?: boolean;
  overrideOwner?: boolean;
  allowUninstall?: string[];
  saferPolicy?: boolean;
  forceConflicts?: boolean;
  interrupt?: boolean;
  liveOnly?: boolean;
  force?: boolean;
  /** How long to follow the chart afterwards. */
  wait?: number;
  json?: boolean;
  /** Refuse if a rehearsal fails. */
  mustPass?: boolean;
  /** With a snapshot, where to save the commands to carry back. */
  out?: string;
  /** Called with the preview, once it has been shown. What it gives joins the JSON. */
  onPreview?(preview: Preview): object;
}

export interface Written {
  exitCode: number;
  preview: Preview;
  applied?: Applied;
}

export function changeContextOf(options: WriteOptions): ChangeContext {
  const shared = { secret: randomUUID(), audit: tell, rehearsal: rehearsalSettingsOf(options) };
  if (options.snapshot) return { ...shared, ...snapshotContextOf(options) };
  if (options.out) throw new Failure("invalid", "--out goes with --snapshot.");
  const kubeconfigs = kubeconfigsOf(options);
  const context = options.context ?? listContexts(kubeconfigs).current;
  return {
    client: new KubeClient({ kubeconfigs, context }),
    cluster: context,
    inspector: once(async () => {
      const inspector = await connect({ ...options, context }, true);
      await inspector.started;
      return inspector;
    }),
    ...shared,
  };
}

/** Exit 1 where the user's input or a safeguard is the reason; other failures go on up. */
export async function exitingOnRefusal(run: () => Promise<number>): Promise<number> {
  try {
    return await run();
  } catch (error) {
    if (!isFailure(error, "invalid", "refused", "conflict")) throw error;
    printFailure(error);
    return 1;
  }
}

/** The first Ctrl-C lets the write that is under way end, so that what is left can be told. A second one kills. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"])
    process.once(name, () => {
      controller.abort(new Failure("unavailable", "Interrupted."));
      tell("Stopping. Press Ctrl-C again to stop at once.");
    });
  return controller.signal;
}

/** A loss comes before all else, and nothing beside it is called done. */
function printResult(preview: Preview, applied: Applied, { report }: Aftermath, json?: boolean): void {
  const { done, left, losses = [], files = [], failure } = applied;
  const lines = [
    ...losses.flatMap(({ text, command }) => [paint("red", text), ...(command ? [paint("bold", `  ${command}`)] : [])]),
    ...(json ? [] : done).map(({ object }) =>
      paint("dim", `${losses.length > 0 ? "Written" : "Done"}: ${describeRef(object)}`),
    ),
    ...(json ? [] : left).map((object) => paint("yellow", `Not done: ${describeRef(object)}`)),
    ...files.flatMap(({ text, command, backups }) => [
      ...backups.map((backup) => paint("dim", `Backup: ${backup}`)),
      ...formatSteps([{ text, command }], ""),
    ]),
    ...report,
  ];
  if (json) printJson({ preview, applied });
  if (lines.length > 0) (json ? tell : print)(lines.join("\n"));
  if (failure) tell(`refloat: ${describeFailure(failure)}\nRun the same command again to finish the rest.`);
}

/** Previews, and with --yes applies and tells what came of it. */
export async function previewThenApply(base: ChangeContext, intent: Intent, options: WriteOptions): Promise<Written> {
  const { saferPolicy, forceConflicts, interrupt, overrideOwner, allowUninstall, mustPass, liveOnly } = options;
  const consent = { overrideOwner, allowUninstall, mustPass, allowMissingServers: options.force };
  const request = { intent, saferPolicy, forceConflicts, interrupt, liveOnly, ...(await rehearsalRequestOf(options)) };
  if (options.snapshot) return previewForCarrying(base, request, options);
  const preview = await previewWithProgress(base, request);
  const refusal = refusalOf(preview, consent);
  const isToApply = options.yes && !options.dryRun && !refusal && preview.writes.length > 0;
  if (!options.json) print(...formatPreview(preview));
  const more = options.onPreview?.(preview);
  if (options.json && !isToApply) printJson({ preview, ...more });
  if (refusal) printFailure(refusal);
  else if (!isToApply)
    tell(preview.writes.length > 0 ? "Nothing was changed. Add --yes to apply this." : "Nothing to change.");
  if (!isToApply) return { exitCode: refusal ? 1 : 0, preview };

  const context = { ...base, signal: interruption() };
  const follow = await prepareAftermath(context, preview, options.wait);
  if (preview.outcomes.some(({ running }) => running?.isAwaited))
    tell("Waiting for Helm to end. --interrupt does not wait.");
  const written = await applyChange(context, {
    ...request,
    fingerprint: preview.fingerprint,
    ...consent,
  }).catch((error: unknown) => {
    throw context.signal.aborted
      ? new Failure("unavailable", "Interrupted before the first write. Nothing was changed.")
      : error;
  });
  const aftermath = await follow(written);
  const applied = { ...written, undo: undefined, losses: aftermath.losses, files: aftermath.files ?? written.files };
  printResult(preview, applied, aftermath, options.json);
  return { exitCode: aftermath.exitCode, preview, applied };
}
