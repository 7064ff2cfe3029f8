import { reduceObject } from "@/lib/cluster/reduce";
import { APP_LOG_LINES, type Source } from "@/lib/cluster/source";
import { digestLog } from "@/lib/diagnose/log-digest";
import type { Answer, Fetched, Want } from "@/lib/diagnose/wants";
import { secretDataOf } from "@/lib/helm/secret-data";
import { isFailure, messageOf } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { truncateWords } from "@/lib/kube/text";
import { MINUTE, SECOND } from "@/lib/kube/time";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { Logs } from "./logs";
import { listMembers, readMember } from "./members";
import { Releases } from "./releases";

type AnyAnswer = Answer[Want["type"]];

const CONCURRENCY = 8;
const RETRY_AFTER = 20 * SECOND;
const RETRY_FORBIDDEN_AFTER = 5 * MINUTE;
/** Answers that no verdict needs just now, kept since a want often comes back a moment later. */
const SPARE_ANSWERS = 100;
/** One answer can list every pod of the cluster. */
const SPARE_OBJECTS = 2000;

export function topicOfWant(want: Want): string {
  const { version } = want;
  if (want.type === "object" && !want.isProofNeeded)
    return `want:${want.kind}/${want.name.namespace}/${want.name.name}@${version}`;
  return `want:${JSON.stringify(want)}`;
}

/** Fetches what rules want, a few at a time and once per version, and keeps it in reduced form. */
export class EvidenceStore {
  readonly logs: Logs;
  readonly releases: Releases;
  private readonly held = new Map<string, Fetched<AnyAnswer>>();
  private readonly spare = new LRUCache<string, Fetched<AnyAnswer>>({
    max: SPARE_ANSWERS,
    maxSize: SPARE_OBJECTS,
    sizeCalculation: (answer) =>
      1 + (answer.status === "ready" && Array.isArray(answer.value) ? answer.value.length : 0),
  });
  private readonly retries = new Map<string, { timer: NodeJS.Timeout; retry(): void }>();
  // Logs have their own lane, so that a silent kubelet holds up nothing else.
  private readonly lanes = { log: pLimit(CONCURRENCY), other: pLimit(CONCURRENCY) };

  constructor(
    private readonly source: Source,
    private readonly onAnswer: (topic: string) => void,
  ) {
    this.logs = new Logs(source);
    this.releases = new Releases(source);
  }

  /** The answer, or `pending` once the request is under way. */
  ask<Wanted extends Want>(want: Wanted, topic: string): Fetched<Answer[Wanted["type"]]> {
    const answer = this.held.get(topic) ?? this.spare.get(topic) ?? this.request(want, topic);
    this.held.set(topic, answer);
    return answer as Fetched<Answer[Wanted["type"]]>;
  }

  /** The answer if it is already here. Asks for nothing. */
  known<Wanted extends Want>(want: Wanted): Answer[Wanted["type"]] | undefined {
    const answer = this.held.get(topicOfWant(want));
    return answer?.status === "ready" ? (answer.value as Answer[Wanted["type"]]) : undefined;
  }

  /** No verdict depends on this topic any more. */
  release(topic: string): void {
    const answer = this.held.get(topic);
    if (answer?.status === "ready") this.spare.set(topic, answer);
    this.held.delete(topic);
    this.cancelRetry(topic);
  }

  /** Asks again now for all that failed, since the cluster is back. */
  retryFailed(): void {
    for (const { retry } of [...this.retries.values()]) retry();
  }

  close(): void {
    this.held.clear();
    this.releases.close();
    for (const topic of this.retries.keys()) this.cancelRetry(topic);
  }

  private cancelRetry(topic: string): void {
    clearTimeout(this.retries.get(topic)?.timer);
    this.retries.delete(topic);
  }

  private enqueue(want: Want, topic: string, awaited: Fetched<AnyAnswer>): void {
    this.cancelRetry(topic);
    const fulfil = (): Promise<void> => this.fulfil(want, topic, awaited);
    // Releases wait in a queue of their own, from which they are read in batches.
    void (want.type === "release"
      ? Promise.resolve().then(fulfil)
      : this.lanes["log" in want ? "log" : "other"](fulfil));
  }

  private request(want: Want, topic: string): Fetched<AnyAnswer> {
    const pending: Fetched<AnyAnswer> = { status: "pending" };
    this.enqueue(want, topic, pending);
    return pending;
  }

  /** `awaited` is what is held for the topic now. If that has changed, nobody waits for this answer. */
  private async fulfil(want: Want, topic: string, awaited: Fetched<AnyAnswer>): Promise<void> {
    if (this.held.get(topic) !== awaited) return;
    let answer: Fetched<AnyAnswer>;
    let retryAfter: number | undefined;
    try {
      answer = { status: "ready", value: await this.load(want) };
    } catch (error) {
      const isDamaged = want.type === "release" && isFailure(error, "invalid");
      answer = { status: "failed", reason: messageOf(error), isDamaged };
      if (isFailure(error, "unreachable", "unavailable", "unauthorized")) retryAfter = RETRY_AFTER;
      else if (isFailure(error, "forbidden")) retryAfter = RETRY_FORBIDDEN_AFTER;
    }
    if (this.held.get(topic) !== awaited) return;
    this.held.set(topic, answer);
    if (retryAfter && this.source.client) {
      const retry = (): void => this.enqueue(want, topic, answer);
      this.retries.set(topic, { timer: setTimeout(retry, retryAfter).unref(), retry });
    }
    this.onAnswer(topic);
  }

  /** Fetches the answer, and keeps nothing. */
  load<Wanted extends Want>(want: Wanted): Promise<Answer[Wanted["type"]]>;
  async load(want: Want): Promise<AnyAnswer> {
    switch (want.type) {
      case "log":
        // The copy lets go of the log that the excerpts were cut from.
        return structuredClone(digestLog(await this.logs.read(want)));
      case "output": {
        const lines = await this.logs.read(want);
        const from = Math.max(0, lines.length - APP_LOG_LINES);
        return structuredClone({
          lines: lines.slice(from).map((line) => truncateWords(line, 2000)),
          firstLine: from + 1,
        });
      }
      case "defaults":
        return (await this.releases.read({ record: want.record, resourceVersion: want.version })).chart?.values ?? {};
      case "release":
        return this.releases.facts({ record: want.record, resourceVersion: want.version });
      case "secret":
        return secretDataOf(await this.source.get("Secret", want.name));
      case "members":
        return listMembers(this.source, want);
      case "member":
        return readMember(this.source, this.releases, want);
      case "object": {
        const object = await (want.isProofNeeded
          ? this.source.getObject({ ...resourceOf(want.kind), ...want.name })
          : this.source.get(want.kind, want.name));
        return object ? reduceObject(object) : null;
      }
      case "objects":
        return (await this.source.list(want.kind, want)).map((object) => reduceObject(object));
    }
  }
}
