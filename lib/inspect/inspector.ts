import type { Source } from "@/lib/cluster/source";
import { judge, type Judgement } from "@/lib/diagnose/judge";
import { type Leftover, leftoversOf } from "@/lib/diagnose/leftovers";
import { type EvidenceReader, releaseWant } from "@/lib/diagnose/wants";
import { World } from "@/lib/diagnose/world";
import { revisionsOf } from "@/lib/helm/revisions";
import { keyOf, type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { recordingView, TOPIC } from "@/lib/kube/state";
import { isSubjectKind, SUBJECT_KINDS } from "@/lib/kube/subject-kinds";
import { Dependencies } from "./dependencies";
import { EvidenceStore, topicOfWant } from "./evidence-store";
import { relatedEventsOf } from "./related";
import { secretWantsOf } from "./secrets";

/** Changes that arrive together are judged together. */
const BATCH_MS = 20;
/** After this long, judging yields. A request takes several turns of the event loop, and waits for a slice in each. */
const SLICE_MS = 6;
/** How long, from the start, a reader who is in a hurry waits for the servers' files. */
const SERVERS_WAIT = 1500;
const STACK_FRAMES = 4;
/** Stands among the keys of subjects, so that the same changes and deadlines outdate it. */
const LEFTOVERS = "leftovers";
const LONGEST_TIMER = 2 ** 31 - 1;

/** Keeps a verdict for every subject: judges, fetches the evidence that the rules want, and judges again. */
export class Inspector {
  readonly evidence: EvidenceStore;
  /** Resolves once every subject has a first verdict, perhaps with evidence still on its way. */
  readonly started: Promise<void>;
  private readonly judgements = new Map<string, Judgement>();
  private readonly dependencies: Dependencies;
  private readonly dirty = new Set<string>();
  private readonly awaitingEvidence = new Set<string>();
  private readonly deadlines = new Map<string, NodeJS.Timeout>();
  private readonly focused = new Set<string>();
  private readonly listeners = new Set<(keys: string[]) => void>();
  private leftoverReleases: Leftover[] = [];
  private flushTimer?: NodeJS.Timeout;
  private readonly brokenRules = new Set<string>();
  private isClosed = false;

  /**
   * With a `namespace`, subjects elsewhere are still read as evidence but get no verdict.
   * `isPatient` suits a caller that looks only once all has settled: a chart is not judged before its release is read.
   */
  constructor(
    readonly source: Source,
    private readonly namespace?: string,
    private readonly isPatient = false,
  ) {
    this.evidence = new EvidenceStore(source, (topic) => this.outdate(this.dependencies.readersOf(topic), 0));
    this.dependencies = new Dependencies((topic) => this.evidence.release(topic));
    this.started = source.ready().then(() => this.start());
  }

  all(): Judgement[] {
    return [...this.judgements.values()];
  }

  get(key: string): Judgement | undefined {
    return this.judgements.get(key);
  }

  /** As of the last round of judging. */
  leftovers(): Leftover[] {
    return this.leftoverReleases;
  }

  /** Calls back with the keys of subjects that were judged again or are gone. Returns the way to stop. */
  subscribe(listener: (keys: string[]) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves when no verdict (or not this one) waits for evidence, or after `patience` milliseconds. */
  async settled({ key, patience }: { key?: string; patience?: number } = {}): Promise<void> {
    await this.started;
    if (!key) await this.source.servers?.ready(patience === undefined ? undefined : SERVERS_WAIT);
    const isBusy = (): boolean =>
      key ? this.dirty.has(key) || this.awaitingEvidence.has(key) : this.dirty.size + this.awaitingEvidence.size > 0;
    await this.until(() => !isBusy(), patience);
  }

  /** Resolves to whether the condition came true in time. It is tested after each round of judging. */
  until(condition: () => boolean, patience = LONGEST_TIMER, signal?: AbortSignal): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    if (this.isClosed || signal?.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const finish = (result: boolean): void => (clearTimeout(timer), unsubscribe(), resolve(result));
      signal?.addEventListener("abort", () => finish(false), { once: true });
      const timer = setTimeout(finish, Math.min(patience, LONGEST_TIMER), false);
      const unsubscribe = this.subscribe(() => (this.isClosed || condition()) && finish(!this.isClosed));
    });
  }

  /** One subject's verdict with all its evidence. From now on its Events are followed too, for its timeline. */
  async inspect(ref: SubjectRef, patience?: number): Promise<Judgement | undefined> {
    await this.started;
    const key = keyOf(ref);
    if (!this.source.state.get(ref.kind, ref)) return undefined;
    if (!this.focused.has(key)) this.outdate([key], 0);
    this.focused.add(key);
    await this.settled({ key, patience });
    return this.judgements.get(key);
  }

  /** No verdict at all, and HelmCharts could not be listed: silence here is not health. */
  isBlind(): boolean {
    const { state } = this.source;
    return (
      this.judgements.size <= state.list("Server").length && state.gapOf("HelmChart", this.namespace) !== undefined
    );
  }

  close(): void {
    this.isClosed = true;
    for (const timer of [this.flushTimer, ...this.deadlines.values()]) clearTimeout(timer);
    for (const listener of this.listeners) listener([]);
    this.evidence.close();
    this.source.servers?.close();
    this.source.close();
  }

  private async start(): Promise<void> {
    const { state } = this.source;
    state.subscribe((topics) => {
      const [changed = ""] = topics;
      if (changed === TOPIC.coverage) return this.outdate([LEFTOVERS, ...this.judgements.keys()]);
      if (isSubjectKind(changed.slice(0, changed.indexOf("/")))) this.outdate([changed]);
      for (const topic of topics) this.outdate(this.dependencies.readersOf(topic));
    });
    // Time stood still while the data was stale.
    let { phase } = this.source.status();
    this.source.onStatus(() => {
      const was = phase;
      ({ phase } = this.source.status());
      if (phase === "live" && was !== "live") {
        this.evidence.retryFailed();
        this.outdate([LEFTOVERS, ...this.judgements.keys()]);
      }
      if (phase !== was && this.dirty.size === 0) for (const listener of this.listeners) listener([]);
    });
    for (const kind of SUBJECT_KINDS)
      for (const { metadata } of state.list(kind)) this.dirty.add(keyOf(subjectRef(kind, metadata)));
    this.dirty.add(LEFTOVERS);
    if (this.isPatient) this.awaitReleases();
    const unjudged = new Set(this.dirty);
    this.flush();
    await this.until(() => {
      for (const key of unjudged) if (!this.dirty.has(key)) unjudged.delete(key);
      return unjudged.size === 0;
    });
  }

  private awaitReleases(): void {
    const { state } = this.source;
    for (const chart of state.list("HelmChart")) {
      const [newest] = revisionsOf(state, chart);
      if (!newest || (this.namespace && chart.metadata.namespace !== this.namespace)) continue;
      const [key, want] = [keyOf(subjectRef("HelmChart", chart.metadata)), releaseWant(newest)];
      this.evidence.ask(want, topicOfWant(want));
      this.dependencies.set(key, new Set([topicOfWant(want)]));
      this.awaitingEvidence.add(key);
      this.dirty.delete(key);
    }
  }

  private outdate(keys: Iterable<string>, delay = BATCH_MS): void {
    for (const key of keys) this.dirty.add(key);
    if (this.dirty.size > 0 && !this.isClosed) this.flushTimer ??= setTimeout(() => this.flush(), delay);
  }

  private flush(): void {
    clearTimeout(this.flushTimer);
    this.flushTimer = undefined;
    const now = this.source.now();
    const startedAt = performance.now();
    const changed: string[] = [];
    for (const key of this.dirty) {
      if (performance.now() - startedAt > SLICE_MS) break;
      this.dirty.delete(key);
      if (key === LEFTOVERS) this.findLeftovers(now);
      else if (this.judgeAgain(key, now)) changed.push(key);
    }
    this.outdate([], 0);
    for (const listener of this.listeners) listener(changed);
  }

  private findLeftovers(now: number): void {
    const topics = new Set<string>();
    let deadline = Infinity;
    const onDeadline = (time: number): void => void (deadline = Math.min(deadline, time));
    const inputs = { view: recordingView(this.source.state, topics), now, evidence: this.knownEvidence, onDeadline };
    this.leftoverReleases = leftoversOf(new World(inputs, () => undefined)).filter(
      ({ namespace }) => !this.namespace || namespace === this.namespace,
    );
    this.dependencies.set(LEFTOVERS, topics);
    this.schedule(LEFTOVERS, deadline - now);
  }

  /** Returns whether the verdict that others see was replaced. */
  private judgeAgain(key: string, now: number): boolean {
    const [kind = "", namespace = "", name = ""] = key.split("/");
    if (!isSubjectKind(kind) || (this.namespace && namespace && namespace !== this.namespace)) return false;
    const topics = new Set<string>();
    const view = recordingView(this.source.state, topics);
    const isFocused = this.focused.has(key);
    let [deadline, isPending, isJudging] = [Infinity, false, true];
    const evidence: EvidenceReader = (want) => {
      // Pages read on through a subject's joins, but must start no request that nothing would release.
      if (!isJudging) return this.knownEvidence(want);
      const topic = topicOfWant(want);
      topics.add(topic);
      const answer = this.evidence.ask(want, topic);
      isPending ||= answer.status === "pending";
      return answer;
    };
    const onDeadline = (time: number): void => void (deadline = Math.min(deadline, time));
    const judgement = judge(
      { kind, namespace, name },
      { view, now, evidence, onDeadline, onRuleError: this.onRuleError },
    );
    if (isFocused && judgement?.subject) relatedEventsOf(judgement.subject);
    // What is said of a subject can quote its secrets, so it waits until those are known.
    if (judgement?.subject && (isFocused || judgement.verdict.findings.length > 0))
      for (const want of secretWantsOf(view, judgement.subject.ref)) evidence(want);
    isJudging = false;

    this.dependencies.set(key, judgement ? new Set(topics) : new Set());
    this.schedule(key, deadline - now);
    if (isPending) this.awaitingEvidence.add(key);
    else this.awaitingEvidence.delete(key);
    if (!judgement) return (this.focused.delete(key), this.judgements.delete(key));
    // The last full verdict stands until the evidence for a new one is in, so that nothing flickers.
    if (isPending && this.judgements.has(key)) return false;
    this.judgements.set(key, judgement);
    return true;
  }

  /** Once for each rule, and without the error's message, which could quote a secret. */
  private readonly onRuleError = (code: string, error: unknown): void => {
    if (this.brokenRules.has(code)) return;
    this.brokenRules.add(code);
    const frames = (error instanceof Error && error.stack?.match(/^ {4}at .*/gm)) || [];
    console.error([`refloat: the check for ${code} failed.`, ...frames.slice(0, STACK_FRAMES)].join("\n"));
  };

  private readonly knownEvidence: EvidenceReader = (want) => {
    const value = this.evidence.known(want);
    return value === undefined ? { status: "pending" } : { status: "ready", value };
  };

  private schedule(key: string, delay: number): void {
    clearTimeout(this.deadlines.get(key));
    this.deadlines.delete(key);
    if (delay > LONGEST_TIMER || !this.source.client) return;
    this.deadlines.set(key, setTimeout(() => this.outdate([key]), delay).unref());
  }
}
