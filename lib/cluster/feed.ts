import { setTimeout as delay } from "node:timers/promises";
import { Failure, type FailureInfo, failureInfoOf, isFailure } from "@/lib/kube/failure";
import { jsonEqual } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { keyOf, refOf } from "@/lib/kube/refs";
import type { ClusterState } from "@/lib/kube/state";
import { SECOND } from "@/lib/kube/time";
import type { KubeObject } from "@/lib/kube/types";
import type { KubeClient } from "./client";
import { lineBatches } from "./lines";
import { collectionRequest, listPages, withKind } from "./list";
import { reduceObject } from "./reduce";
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
}

export const DEFAULT_TIMING: Timing = {
  watchSeconds: 60,
  grace: 5 * SECOND,
  firstRetry: SECOND / 4,
  longestRetry: 8 * SECOND,
  recheck: 15 * SECOND,
  heartbeat: 10 * SECOND,
};

/** `absent`: the kind is not installed. `broken`: it will be tried again shortly. */
export type FeedPhase = "starting" | "current" | "forbidden" | "absent" | "broken";

export interface FeedContext {
  client: KubeClient;
  state: ClusterState;
  timing: Timing;
  /** False to list once and stop. */
  watch: boolean;
  onChange(): void;
}

interface WatchEvent {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  object: KubeObject & { code?: number; message?: string };
}

/** Keeps one kind current in the state: list, watch from the list's version, and list again after any break. */
export class Feed {
  phase: FeedPhase = "starting";
  failure?: FailureInfo;
  hasListed = false;
  private readonly stopper = new AbortController();
  private sleeper?: AbortController;
  private failures = 0;

  constructor(
    readonly watched: Watched,
    private readonly context: FeedContext,
  ) {
    void this.run();
  }

  stop(): void {
    this.stopper.abort();
    this.retryNow();
  }

  retryNow(): void {
    this.sleeper?.abort();
  }

  private async run(): Promise<void> {
    const { timing, watch } = this.context;
    while (!this.stopper.signal.aborted) {
      try {
        let version: string | undefined = await this.list();
        if (!watch || this.phase === "starting") this.enter("current");
        while (watch && version !== undefined) version = await this.watchFrom(version);
      } catch (error) {
        if (this.stopper.signal.aborted) return;
        const phase = isFailure(error, "forbidden") ? "forbidden" : isFailure(error, "not-found") ? "absent" : "broken";
        // Once a right is taken away, so is what it showed.
        if (phase !== "broken" && this.hasListed) this.replace([]);
        this.hasListed &&= phase === "broken";
        this.enter(phase, failureInfoOf(error));
      }
      if (!watch) return;
      const backOff = Math.min(timing.firstRetry * 2 ** this.failures++, timing.longestRetry);
      this.sleeper = new AbortController();
      const wait =
        this.phase === "forbidden" || this.phase === "absent" ? timing.recheck : backOff * (0.75 + Math.random() / 2);
      await delay(wait, undefined, { signal: this.sleeper.signal }).catch(() => undefined);
    }
  }

  private enter(phase: FeedPhase, failure?: FailureInfo): void {
    if (phase === this.phase && failure?.message === this.failure?.message) return;
    this.phase = phase;
    this.failure = failure;
    this.context.onChange();
  }

  private async list(): Promise<string> {
    const objects: KubeObject[] = [];
    const keep = (page: KubeObject[]): void => page.forEach((item) => objects.push(this.reduce(item)));
    // After a break, only a consistent read is sure not to go back in time.
    const options = { signal: this.stopper.signal, fromCache: !this.hasListed };
    const version = await listPages(this.context.client, resourceOf(this.watched.kind), this.watched, keep, options);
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
    const chunks = client.stream({ ...request, query, timeoutMs, signal: this.stopper.signal }, () =>
      this.enter("current"),
    );
    const openedAt = Date.now();
    let version = start;
    for await (const lines of lineBatches(chunks)) {
      for (const { type, object } of lines.filter(Boolean).map((line) => JSON.parse(line) as WatchEvent)) {
        if (type === "ERROR" && object.code === 410) return undefined;
        if (type === "ERROR") throw new Failure("unavailable", object.message ?? "The watch failed.");
        version = object.metadata.resourceVersion ?? version;
        if (type === "DELETED") state.remove(refOf(withKind(object, resource)), Date.now());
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
    const { state } = this.context;
    const held = state.list(this.watched.kind).filter((object) => isSelected(object, this.watched));
    const listed = new Set(held.length > 0 ? objects.map((object) => keyOf(refOf(object))) : []);
    for (const ref of held.map(refOf)) if (!listed.has(keyOf(ref))) state.remove(ref, Date.now());
    for (const object of objects) this.put(object);
  }
}
