// The entry of a worker thread. Importing a module registers its threaded work.
import "@/lib/change/rehearsal/object-diff";
import "@/lib/cluster/snapshot/masking";
import "@/lib/cluster/snapshot/revisions";
import "@/lib/helm/drift";
import "@/lib/inspect/chart-values";
import "@/lib/inspect/lint-values";
import "@/lib/inspect/members";
import "@/lib/inspect/releases";
import "@/lib/rehearsal/schemas";
import "@/lib/server/views/comparison";
import "@/lib/site/lint-file";
import { parentPort } from "node:worker_threads";
import { failureInfoOf, isFailure } from "@/lib/kube/failure";
import { THREADED } from "@/lib/kube/threaded";
import type { Reply, Task } from "./threads";

function replyTo({ name, args }: Task): Reply {
  try {
    const work = THREADED.get(name);
    if (!work) throw new Error(`The worker thread does not know "${name}".`);
    return { result: work(...(args as never[])) };
  } catch (error) {
    // A copy of an error loses its class and its fields.
    return isFailure(error) ? { failure: failureInfoOf(error), isQuoted: error.isQuoted } : { error };
  }
}

parentPort?.on("message", (task: Task) => parentPort?.postMessage(replyTo(task)));
