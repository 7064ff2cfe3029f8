import { type CarryBack, carryBackOf } from "@/lib/change/carry-back";
import { prepare } from "@/lib/change/change";
import { refusalOf } from "@/lib/change/consent";
import { declarationsOf } from "@/lib/change/declarations";
import type { ChangeRequest } from "@/lib/change/intent";
import type { ChangeContext } from "@/lib/change/plan";
import { SnapshotClient } from "@/lib/cluster/snapshot/client";
import { openInspector, type Target } from "@/lib/inspect/open";
import { Failure, isFailure, messageOf } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { subjectMasker } from "@/lib/redact/subject";
import { MASK } from "@/lib/redact/text";
import { writeFile } from "node:fs/promises";
import { paint, print, printFailure, printJson, tell } from "./output";
import { formatPreview } from "./preview-text";
import type { WriteOptions, Written } from "./write";

/** A change that is planned on a snapshot, and made elsewhere. */

const UNTRIED = "This is a snapshot: no API server has tried the change, and the cluster may have moved on since.";

export function snapshotContextOf(target: Target): Pick<ChangeContext, "client" | "cluster" | "inspector"> {
  const inspector = openInspector(target, { watch: false });
  const { source, started } = inspector;
  return { client: new SnapshotClient(source), cluster: source.name, inspector: () => started.then(() => inspector) };
}

function formatCarryBack({ script, manifest }: CarryBack): string[] {
  const part = (title: string, text?: string): string[] =>
    text ? ["", paint("bold", title), plainText(text).trimEnd()] : [];
  return [...part("The manifest to carry back:", manifest), ...part("To make the change on the cluster, run:", script)];
}

async function save(path: string, script: string): Promise<void> {
  await writeFile(path, script, { mode: 0o600, flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EEXIST"
      ? new Failure("refused", `${path} exists already.`)
      : new Failure("unavailable", `Cannot write ${path}: ${messageOf(error)}`);
  });
  tell(`Saved the commands to ${path}.`);
}

/** What would need consent on a cluster needs it here too, since nothing checks the script when it runs. */
export async function previewForCarrying(
  context: ChangeContext,
  request: ChangeRequest,
  options: WriteOptions,
): Promise<Written> {
  const {
    draft,
    plan,
    preview: planned,
  } = await prepare(context, request).catch((error: unknown) => {
    if (!isFailure(error, "not-found", "forbidden")) throw error;
    throw new Failure("not-found", `The snapshot lacks what this change needs to read: ${error.message}`, {
      cure: "Run the same command on the cluster.",
    });
  });
  const preview = { ...planned, notes: [...planned.notes, { text: UNTRIED, isWarning: true }] };
  const versions = await Promise.all(preview.outcomes.map(({ chart }) => declarationsOf(draft, chart)));
  const refusal = refusalOf(preview, options);
  const hasWrites = !refusal && plan.writes.length > 0;
  const carryBack = hasWrites ? carryBackOf(plan.writes, subjectMasker({ versions: versions.flat() })) : undefined;
  if (options.json) printJson({ preview, carryBack });
  else print(...formatPreview(preview), ...formatCarryBack(carryBack ?? {}));
  const { script, problem } = carryBack ? carryBackOf(plan.writes) : {};
  if (options.out && script) await save(options.out, script);
  else if (carryBack?.script?.includes(MASK)) tell("Secrets are masked above. --out FILE saves the commands whole.");
  if (!refusal && !hasWrites) tell("Nothing to change.");
  const isAskedToWrite = hasWrites && options.yes && !options.dryRun;
  const stop = problem ?? (isAskedToWrite ? "A snapshot cannot be changed, so nothing was applied." : undefined);
  if (refusal ?? stop) printFailure(refusal ?? new Failure("refused", stop ?? ""));
  return { exitCode: (refusal ?? stop) ? 1 : 0, preview };
}
