import { chunksOf } from "@/lib/kube/collections";
import { buffer } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { Failure, type FailureInfo, failureInfoOf, isFailure } from "@/lib/kube/failure";
import { jsonEqual } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { keyOf, refOf } from "@/lib/kube/refs";
import type { ClusterState } from "@/lib/kube/state";
import { SECOND } from "@/lib/kube/time";
import type { KubeObject } from "@/lib/kube/types";
import type { LimitFunction } from "p-limit";
import type { KubeClient } from "./client";
import { lineBatches } from "./lines";
import { collectionRequest, listPages, withKind } from "./list";
import { reduceObject } from "./reduce";
import { inOwnTurn } from "./turns";
import { isSelected, type Watched } from "./watched";

export interface Timing {
  /** The server ends a watch after this long; silence for `grace` more means that the connection is dead. */
  watchSeconds: number;
  grace: number;
  firstRetry: number;
  longestRetry: number;
  /** How often to ask again for a kind that is forbidden or not installed. */
  recheck: number;
  heartbeat: number;
  /** How long a kubelet may take to answer, and how long it is left alone when it has not. */
  kubelet: number;
}

export const DEFAULT_TIMING: Timing = {
  watchSeconds: 60,
  grace: 5 * SECOND,
  firstRetry: SECOND / 4,
  longestRetry: 8 * SECOND,
  recheck: 15 * SECOND,
  heartbeat: 10 * SECOND,
  kubelet: 8 * SECOND,
};

/** `absent`: the kind is not installed. `broken`: it will be tried again shortly. */
export type FeedPhase = "starting" | "current" | "forbidden" | "absent" | "broken";

export interface FeedContext {
  client: KubeClient;
  state: ClusterState;
  timing: Timing;
  /** False to list once and stop. */
  watch: boolean;
  /** Lists take turns here. */
  inTurn: LimitFunction;
  onChange(): void;
}

interface WatchEvent {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  object: KubeObject & { code?: number; message?: string };
}

/** How many times a refusal is put down to a server that is still starting. */
const MAX_DOUBTS = 8;
const REDUCED_AT_ONCE = 250;

/** Keeps one kind current in the state: list, watch from the list's version, and list again after any break. */
export class Feed {
  phase: FeedPhase = "starting";
  failure?: FailureInfo;
  hasListed = false;
  /** Ends the present try, or the wait after it. */
  private attempt = new AbortController();
  private isStopped = false;
  private failures = 0;
  private doubts = 0;

  constructor(
    readonly watched: Watched,
    private readonly context: FeedContext,
  ) {
    void this.run();
  }

  stop(): void {
    this.isStopped = true;
    this.attempt.abort();
  }

  /** Starts over, with no back-off. A request under way is given up, since it may be waiting on a dead socket. */
  retryNow(): void {
    if (this.phase === "broken" && !this.hasListed) this.phase = "starting";
    this.failures = 0;
    this.attempt.abort();
  }

  private async run(): Promise<void> {
    while (!this.isStopped) {
      const { signal } = (this.attempt = new AbortController());
      let isPolled = false;
      try {
        isPolled = await this.listAndWatch();
      } catch (error) {
        const phase = await this.phaseAfter(error);
        if (signal.aborted) continue;
        // Once a right is taken away, so is what it showed.
        if (phase !== "broken" && this.hasListed) this.replace([]);
        this.hasListed &&= phase === "broken";
        this.enter(phase, failureInfoOf(error));
      }
      if (!this.context.watch) return;
      await delay(isPolled ? this.context.timing.recheck : this.nextWait(), undefined, { signal }).catch(
        () => undefined,
      );
    }
  }

  /** Resolves when a new list is needed: to true if this user may list but not watch. */
  private async listAndWatch(): Promise<boolean> {
    const { client, watch } = this.context;
    const transport = async (): Promise<unknown> => (await client.connection.endpoint().catch(() => undefined))?.agent;
    const listedOver = await transport();
    let version: string | undefined = await this.list();
    if (!watch || this.phase === "starting") this.enter("current");
    // The kubeconfig may come to name another cluster, where our version would mean something else.
    for (let isFirst = true; watch && version !== undefined && (await transport()) === listedOver; isFirst = false) {
      try {
        version = await this.watchFrom(version);
      } catch (error) {
        if (!isFirst || !isFailure(error, "forbidden")) throw error;
        this.enter("current");
        return true;
      }
    }
    return false;
  }

  private async phaseAfter(error: unknown): Promise<FeedPhase> {
    if (!isFailure(error, "forbidden", "not-found")) return "broken";
    // An API server that has just started refuses everything until it has loaded its roles and CRDs.
    const isAfterBreak = this.phase === "broken" || (this.phase === "starting" && this.failure !== undefined);
    if (isAfterBreak && this.doubts++ < MAX_DOUBTS && !(await this.isServerReady())) return "broken";
    return error.code === "forbidden" ? "forbidden" : "absent";
  }

  private async isServerReady(): Promise<boolean> {
    const { client, timing } = this.context;
    try {
      await buffer(client.stream({ path: "/readyz", timeoutMs: timing.grace, signal: this.attempt.signal }));
      return true;
    } catch (error) {
      return isFailure(error, "not-found");
    }
  }

  private nextWait(): number {
    const { firstRetry, longestRetry, recheck } = this.context.timing;
    if (this.phase === "forbidden") return recheck;
    const longest = this.phase === "absent" ? recheck : longestRetry;
    return Math.min(firstRetry * 2 ** this.failures++, longest) * (0.75 + Math.random() / 2);
  }

  private enter(phase: FeedPhase, failure?: FailureInfo): void {
    if (phase === this.phase && failure?.message === this.failure?.message) return;
    if (phase !== "broken") this.doubts = 0;
    this.phase = phase;
    this.failure = failure;
    this.context.onChange();
  }

  private async list(): Promise<string> {
    const objects: KubeObject[] = [];
    const keep = async (page: KubeObject[]): Promise<void> => {
      for (const [, chunk] of chunksOf(page, REDUCED_AT_ONCE))
        objects.push(...(await inOwnTurn(() => chunk.map((item) => this.reduce(item)))));
    };
    // After a break, only a consistent read is sure not to go back in time.
    const options = { signal: this.attempt.signal, fromCache: !this.hasListed };
    const { client, inTurn } = this.context;
    const version = await inTurn(() => listPages(client, resourceOf(this.watched.kind), this.watched, keep, options));
    this.replace(objects);
    this.hasListed = true;
    return version;
  }

  /** Resolves to the version to go on from, or to undefined if the server no longer has it. */
  private async watchFrom(start: string): Promise<string | undefined> {
    const { client, state, timing } = this.context;
    const resource = resourceOf(this.watched.kind);
    const request = collectionRequest(resource, this.watched, "PartialObjectMetadata");
    const query = {
      ...request.query,
      watch: true,
      resourceVersion: start,
      allowWatchBookmarks: true,
      timeoutSeconds: timing.watchSeconds,
    };
    const timeoutMs = timing.watchSeconds * SECOND + timing.grace;
    const chunks = client.stream({ ...request, query, timeoutMs, signal: this.attempt.signal }, () =>
      this.enter("current"),
    );
    const openedAt = Date.now();
    let version = start;
    for await (const lines of lineBatches(chunks)) {
      for (const { type, object } of lines.filter(Boolean).map((line) => JSON.parse(line) as WatchEvent)) {
        if (type === "ERROR" && object.code === 410) return undefined;
        if (type === "ERROR") throw new Failure("unavailable", object.message ?? "The watch failed.");
        version = object.metadata.resourceVersion ?? version;
        if (type === "DELETED") state.remove(refOf(withKind(object, resource)), Date.now() + client.clockOffset);
        else if (type !== "BOOKMARK") this.put(this.reduce(withKind(object, resource)));
      }
    }
    // A server that ends each watch at once would otherwise be called in a tight loop.
    if (Date.now() - openedAt < SECOND / 2)
      throw new Failure("unavailable", "The API server keeps closing its watches.");
    this.failures = 0;
    return version;
  }

  private stored(object: KubeObject): KubeObject | undefined {
    return this.context.state.get(this.watched.kind, refOf(object));
  }

  private reduce(object: KubeObject): KubeObject {
    return reduceObject(object, this.stored(object));
  }

  private put(object: KubeObject): void {
    if (!jsonEqual(object, this.stored(object))) this.context.state.put(object);
  }

  private replace(objects: KubeObject[]): void {
    const { state, client } = this.context;
    const held = state.list(this.watched.kind).filter((object) => isSelected(object, this.watched));
    const listed = new Set(held.length > 0 ? objects.map((object) => keyOf(refOf(object))) : []);
    for (const ref of held.map(refOf)) if (!listed.has(keyOf(ref))) state.remove(ref, Date.now() + client.clockOffset);
    for (const object of objects) this.put(object);
  }
}
