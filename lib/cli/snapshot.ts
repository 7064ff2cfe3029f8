import { assertFreePath, saveSnapshotFiles } from "@/lib/cluster/snapshot/files";
import { type SnapshotOptions, takeSnapshot } from "@/lib/cluster/snapshot/take";
import type { Target } from "@/lib/inspect/open";
import { connect } from "./connect";
import { tell } from "./output";

export async function runSnapshot(out: string, options: Target & SnapshotOptions): Promise<number> {
  assertFreePath(out);
  const { source } = await connect(options, false);
  saveSnapshotFiles(await takeSnapshot(source, options), out);
  for (const note of source.status().hidden) tell(note);
  tell(`Saved ${out}. Secrets are masked by their key names and shapes, so look through it before it leaves the site.`);
  return 0;
}
