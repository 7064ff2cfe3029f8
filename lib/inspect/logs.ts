import type { Source } from "@/lib/cluster/source";
import { isLostLog } from "@/lib/diagnose/log-digest";
import type { Attempt } from "@/lib/diagnose/subjects/run";
import { Failure } from "@/lib/kube/failure";
import { plainText } from "@/lib/kube/text";
import { LRUCache } from "lru-cache";

const CACHE_BYTES = 32 * 2 ** 20;

type LogVersion = Omit<Attempt, "number">;

function keyOf({ log, version, isRunning }: LogVersion): string {
  return [log.namespace, log.pod, log.container, log.previous, version, isRunning].join("/");
}

/** One read of one log, shared by all who want it. Its lines are not masked. */
class SharedLog {
  readonly lines: string[] = [];
  readonly stopper = new AbortController();
  readonly finished: Promise<void>;
  readers = 0;
  isDone = false;
  private wakers: (() => void)[] = [];

  constructor(source: Source, { log }: Pick<Attempt, "log">, follow: boolean) {
    this.finished = this.read(source.readLog(log, { follow, signal: this.stopper.signal })).finally(() => {
      this.isDone = true;
      this.wake();
    });
  }

  changed(): Promise<void> {
    return new Promise((resolve) => this.wakers.push(resolve));
  }

  wake(): void {
    for (const wake of this.wakers.splice(0)) wake();
  }

  private async read(batches: AsyncIterable<string[]>): Promise<void> {
    for await (const batch of batches) {
      for (const line of batch) this.lines.push(plainText(line));
      if (!isLostLog(this.lines)) this.wake();
    }
    if (isLostLog(this.lines)) throw new Failure("unavailable", "The kubelet no longer has this attempt's log.");
  }
}

/** Reads each log once per version, however many rules and tabs ask for it. */
export class Logs {
  private readonly open = new Map<string, SharedLog>();
  private readonly complete = new LRUCache<string, string[]>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (lines) => lines.reduce((size, line) => size + line.length + 32, 1),
  });

  constructor(private readonly source: Source) {}

  async read(attempt: Pick<Attempt, "log" | "version">): Promise<string[]> {
    const finished = { ...attempt, isRunning: false };
    const known = this.complete.get(keyOf(finished));
    if (known) return known;
    const shared = this.join(finished);
    await shared.finished.finally(() => this.leave(finished, shared));
    return shared.lines;
  }

  /** Yields the lines so far, and for a running attempt each new batch, until the log ends or `signal` aborts. */
  async *stream(attempt: LogVersion, signal?: AbortSignal): AsyncGenerator<string[]> {
    const known = this.complete.get(keyOf(attempt));
    if (known) return yield known;

    const shared = this.join(attempt);
    signal?.addEventListener("abort", () => shared.wake());
    try {
      for (let sent = 0; !signal?.aborted;) {
        const batch = isLostLog(shared.lines) ? [] : shared.lines.slice(sent);
        sent += batch.length;
        if (batch.length > 0) yield batch;
        else if (shared.isDone) return await shared.finished;
        else await shared.changed();
      }
    } finally {
      this.leave(attempt, shared);
    }
  }

  private join(attempt: LogVersion): SharedLog {
    const shared = this.open.get(keyOf(attempt)) ?? this.start(attempt);
    shared.readers++;
    return shared;
  }

  private leave(attempt: LogVersion, shared: SharedLog): void {
    if (--shared.readers > 0) return;
    this.open.delete(keyOf(attempt));
    if (!shared.isDone) shared.stopper.abort();
  }

  private start(attempt: LogVersion): SharedLog {
    const key = keyOf(attempt);
    const shared = new SharedLog(this.source, attempt, attempt.isRunning);
    this.open.set(key, shared);
    // What a running container has printed so far is not its whole log.
    const isWhole = attempt.log.previous || attempt.version.endsWith(":false");
    shared.finished.then(() => isWhole && this.complete.set(key, shared.lines)).catch(() => undefined);
    return shared;
  }
}
