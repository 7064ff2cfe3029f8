import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Failure, failureFrom, type FailureInfo } from "@/lib/kube/failure";
import { type Runner, setRunner } from "@/lib/kube/threaded";
import { SECOND } from "@/lib/kube/time";
import pLimit from "p-limit";

export interface Task {
  name: string;
  args: unknown[];
}

export type Reply = { result: unknown } | { failure: FailureInfo; isQuoted: boolean } | { error: unknown };

/** With two, one long task holds up no other. Each costs memory. */
const THREADS = 2;
const IDLE_LIFETIME = 30 * SECOND;
const HEAP = { maxOldGenerationSizeMb: 900, maxYoungGenerationSizeMb: 16 };

/** Threads start when there is work, and end soon after it. `entry` is `worker.ts`, built. */
export function threadPool(entry: URL): Runner {
  const inTurn = pLimit(THREADS);
  const idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];

  function rest(worker: Worker): void {
    worker.unref();
    // The oldest timer fires first.
    idle.push({ worker, timer: setTimeout(() => void idle.shift()?.worker.terminate(), IDLE_LIFETIME).unref() });
  }

  async function ask(task: Task): Promise<Reply> {
    const { worker = new Worker(entry, { resourceLimits: HEAP }), timer } = idle.pop() ?? {};
    clearTimeout(timer);
    worker.ref();
    try {
      worker.postMessage(task);
      const [reply] = (await once(worker, "message")) as [Reply];
      rest(worker);
      return reply;
    } catch (error) {
      void worker.terminate();
      if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      throw new Failure("unavailable", `${task.name} needs more than ${HEAP.maxOldGenerationSizeMb} MB of memory.`);
    }
  }

  return async (name, args) => {
    const reply = await inTurn(ask, { name, args });
    if ("result" in reply) return reply.result;
    throw "error" in reply ? reply.error : Object.assign(failureFrom(reply.failure), { isQuoted: reply.isQuoted });
  };
}

/** From now on, threaded work leaves the main thread. `root` is the package's folder. */
export function startThreads(root: URL): void {
  setRunner(threadPool(new URL("dist/cli/worker.js", root)));
}
