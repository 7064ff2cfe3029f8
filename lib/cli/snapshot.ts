import { constants } from "node:os";
import type { Progress } from "@/lib/cluster/snapshot/contents";
import { assertFreePath, saveSnapshot } from "@/lib/cluster/snapshot/save";
import { type SnapshotOptions, takeSnapshot } from "@/lib/cluster/snapshot/take";
import { openSource, type Target } from "@/lib/inspect/open";
import { SECOND } from "@/lib/kube/time";
import { firstReadOf } from "./connect";
import { tell } from "./output";

const TELL_EVERY = 3 * SECOND;

/** A line now and then, and none for a snapshot that is quick. */
function progressTeller(): (progress: Progress) => void {
  let toldAt = Date.now();
  return ({ what, done, total }) => {
    if (Date.now() - toldAt < TELL_EVERY) return;
    toldAt = Date.now();
    tell(`Saving ${what}: ${done} of ${total}`);
  };
}

export async function runSnapshot(out: string, options: Target & SnapshotOptions): Promise<number> {
  assertFreePath(out);
  // Unlike a signal's own way of ending the process, this removes what is half written.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  const source = openSource(options, { watch: false });
  await firstReadOf(source);
  await saveSnapshot(takeSnapshot(source, { ...options, onProgress: progressTeller() }), out);
  for (const note of source.status().hidden) tell(note);
  tell(`Saved ${out}. Secrets are masked by their key names and shapes, so look through it before it leaves the site.`);
  return 0;
}
