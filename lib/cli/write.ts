import { type Applied, refusalOf } from "@/lib/change/apply";
import { applyChange, previewChange } from "@/lib/change/change";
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
import { connect } from "./connect";
import { describeFailure, print, printFailure, printJson, tell } from "./output";
import { formatPreview } from "./preview-text";

/** What the commands that write have in common. */

export interface WriteOptions extends Target {
  yes?: boolean;
  dryRun?: boolean;
  overrideOwner?: boolean;
  allowUninstall?: string[];
  saferPolicy?: boolean;
  json?: boolean;
}

export interface Written {
  exitCode: number;
  preview: Preview;
  applied?: Applied;
}

export function changeContextOf(options: WriteOptions): ChangeContext {
  if (options.snapshot) throw new Failure("refused", "A snapshot cannot be changed. Name a cluster instead.");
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
    secret: randomUUID(),
    audit: tell,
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

/** Previews, and with --yes applies. `beforeApply` is called just before the first write. */
export async function previewThenApply(
  context: ChangeContext,
  intent: Intent,
  options: WriteOptions,
  beforeApply?: (preview: Preview) => void,
): Promise<Written> {
  const request = { intent, saferPolicy: options.saferPolicy };
  const preview = await previewChange(context, request);
  const refusal = refusalOf(preview, options);
  const isToApply = options.yes && !options.dryRun && !refusal && preview.writes.length > 0;
  if (!options.json) print(...formatPreview(preview));
  else if (!isToApply) printJson({ preview });
  if (refusal) printFailure(refusal);
  else if (!isToApply)
    tell(preview.writes.length > 0 ? "Nothing was changed. Add --yes to apply this." : "Nothing to change.");
  if (!isToApply) return { exitCode: refusal ? 1 : 0, preview };

  beforeApply?.(preview);
  const { overrideOwner, allowUninstall } = options;
  const applied = {
    ...(await applyChange(context, { ...request, fingerprint: preview.fingerprint, overrideOwner, allowUninstall })),
    undo: undefined,
  };
  if (options.json) printJson({ preview, applied });
  else
    print(
      ...applied.done.map(({ object }) => `Done: ${describeRef(object)}`),
      ...applied.left.map((object) => `Not done: ${describeRef(object)}`),
    );
  if (applied.failure)
    tell(`refloat: ${describeFailure(applied.failure)}\nRun the same command again to finish the rest.`);
  return { exitCode: applied.failure ? 2 : 0, preview, applied };
}
