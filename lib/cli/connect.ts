import type { Inspector } from "@/lib/inspect/inspector";
import { openInspector, type Target } from "@/lib/inspect/open";
import { failureFrom } from "@/lib/kube/failure";

/** Opens a cluster or snapshot and waits for its first read. Throws if that failed. */
export async function connect(target: Target, watch: boolean): Promise<Inspector> {
  const inspector = openInspector(target, { watch });
  await inspector.source.ready();
  const { phase, failure } = inspector.source.status();
  if (phase !== "failed" || !failure) return (await inspector.source.servers?.ready(), inspector);
  inspector.close();
  throw failureFrom(failure);
}
