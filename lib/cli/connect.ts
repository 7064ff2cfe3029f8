import type { Source } from "@/lib/cluster/source";
import type { Inspector } from "@/lib/inspect/inspector";
import { openInspector, type Target } from "@/lib/inspect/open";
import { failureFrom } from "@/lib/kube/failure";

/** Waits for the first read. Throws if that failed. */
export async function firstReadOf(source: Source, close = () => source.close()): Promise<void> {
  await source.ready();
  const { phase, failure } = source.status();
  if (phase !== "failed" || !failure) return source.servers?.ready();
  close();
  throw failureFrom(failure);
}

/** Opens a cluster or snapshot and waits for its first read. */
export async function connect(target: Target, watch: boolean): Promise<Inspector> {
  const inspector = openInspector(target, { watch });
  await firstReadOf(inspector.source, () => inspector.close());
  return inspector;
}
