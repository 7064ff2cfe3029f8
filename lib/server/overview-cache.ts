import type { SourceStatus } from "@/lib/cluster/source";
import type { Leftover } from "@/lib/diagnose/leftovers";
import type { Inspector } from "@/lib/inspect/inspector";
import { failureFrom } from "@/lib/kube/failure";
import { keyOf } from "@/lib/kube/refs";
import { SECOND } from "@/lib/kube/time";
import { type Row, rowOf } from "./rows";

/** The body of `GET /api/subjects`. */
export interface Overview {
  subjects: Row[];
  status: SourceStatus;
  leftovers: Leftover[];
  /** Names this state of the rows, for `Delta.from`. */
  version: string;
}

/** One event of the stream. A reader whose version is not `from` has missed one, and fetches the overview again. */
export interface Delta {
  from?: string;
  to: string;
  rows: Row[];
  removed: string[];
  /** Subjects that were judged again, though their rows may be the same. */
  touched: string[];
  status: SourceStatus;
  leftovers: Leftover[];
}

/** How long the first answer waits for logs, so that it shows causes and not placeholders. */
const FIRST_EVIDENCE_WAIT = 3 * SECOND;
const MAX_BACKLOG = 64;

/** The overview's rows, kept current and serialised, and the stream of their changes. */
export class OverviewCache {
  private readonly rows = new Map<string, string>();
  private readonly wakers = new Set<() => void>();
  private readonly epoch = crypto.randomUUID().slice(0, 8);
  private readonly firstAnswer: Promise<void>;
  /** The newest events. A reader that falls further behind starts afresh. */
  private readonly backlog: string[] = [];
  private sequence = 0;
  private statusJson = "";
  private isClosed = false;

  constructor(private readonly inspector: Inspector) {
    inspector.subscribe((keys) => this.publish(keys));
    inspector.source.onStatus(() => this.publish([]));
    this.firstAnswer = inspector.settled({ patience: FIRST_EVIDENCE_WAIT });
  }

  /** Waits for the first read, and throws if there is nothing true to show. */
  async ready(): Promise<void> {
    await this.firstAnswer;
    const { phase, failure } = this.inspector.source.status();
    if (phase !== "failed" || !failure) return;
    // With the API down, only servers have verdicts, and one may say why.
    const causes = this.inspector.all().map((judgement) => rowOf(this.inspector, judgement));
    const told = causes.flatMap(({ state, cause }) => (state === "stuck" ? `${cause}.` : []));
    throw failureFrom({ ...failure, cure: [...told, failure.cure].join(" ").trim() || undefined });
  }

  async overviewJson(): Promise<string> {
    await this.ready();
    const rest = JSON.stringify({ ...this.standing(), version: this.version() });
    return `{"subjects":[${[...this.rows.values()].join(",")}],${rest.slice(1)}`;
  }

  isWatched(): boolean {
    return this.wakers.size > 0;
  }

  /** Server-sent events, until `signal` aborts or the cache closes. */
  async *events(signal: AbortSignal): AsyncGenerator<string> {
    let wake = (): void => undefined;
    const waker = (): void => wake();
    this.wakers.add(waker);
    signal.addEventListener("abort", waker);
    try {
      for (let sent = -Infinity; !signal.aborted && !this.isClosed;) {
        const behind = this.sequence - sent;
        sent = this.sequence;
        if (behind > this.backlog.length) yield `retry: 1000\n${this.eventOf({ rows: [], removed: [], touched: [] })}`;
        else if (behind > 0) yield this.backlog.slice(-behind).join("");
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      this.wakers.delete(waker);
    }
  }

  close(): void {
    this.isClosed = true;
    for (const wake of this.wakers) wake();
  }

  private version(): string {
    return `${this.epoch}.${this.sequence}`;
  }

  /** What every answer and event carries whole. */
  private standing(): Pick<Delta, "status" | "leftovers"> {
    return { status: this.inspector.source.status(), leftovers: this.inspector.leftovers() };
  }

  private eventOf(change: Omit<Delta, "to" | "status" | "leftovers">): string {
    const delta: Delta = { ...change, to: this.version(), ...this.standing() };
    return `data: ${JSON.stringify(delta)}\n\n`;
  }

  private publish(touched: string[]): void {
    const statusJson = JSON.stringify(this.standing());
    if (this.isClosed || (touched.length === 0 && statusJson === this.statusJson)) return;
    this.statusJson = statusJson;
    const removed = touched.filter((key) => !this.inspector.get(key) && this.rows.delete(key));
    const rows = touched
      .flatMap((key) => this.inspector.get(key) ?? [])
      .map((judgement) => rowOf(this.inspector, judgement))
      .filter((row) => {
        const [key, json] = [keyOf(row), JSON.stringify(row)];
        return this.rows.get(key) !== json && this.rows.set(key, json);
      });
    const from = this.version();
    this.sequence++;
    if (!this.isWatched()) return void (this.backlog.length = 0);
    if (this.backlog.push(this.eventOf({ from, rows, removed, touched })) > MAX_BACKLOG) this.backlog.shift();
    for (const wake of this.wakers) wake();
  }
}
