import { setMaxListeners } from "node:events";
import { isPresent } from "@/lib/kube/collections";
import { Failure, type FailureInfo, failureInfoOf, ignoring, isFailure } from "@/lib/kube/failure";
import { isMap } from "@/lib/kube/json";
import { type ApiResource, type Kind, type KindTypes, knownKindOf, resourceOf } from "@/lib/kube/kinds";
import type { ApiRef, NamespacedName } from "@/lib/kube/refs";
import { ClusterState, TOPIC } from "@/lib/kube/state";
import { MINUTE } from "@/lib/kube/time";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { apiPath, KubeClient } from "./client";
import type { Access } from "./connection";
import { resourcesIn } from "./discovery";
import { DEFAULT_TIMING, type Timing } from "./feed";
import { logEndOf, logStartOf } from "./lines";
import { listPages, type Selection } from "./list";
import { type LogRequest, MAX_LOG_BYTES, type Source, type SourceStatus } from "./source";
import { WatchCache } from "./watch-cache";
import { WATCHED } from "./watched";

export interface LiveOptions {
  name: string;
  access: Access;
  /** False to read once, for a command that then exits. */
  watch: boolean;
  /** To read from if the whole cluster is forbidden. */
  namespace?: string;
  timing?: Partial<Timing>;
}

const NO_CRD: FailureInfo = {
  code: "not-found",
  message: "This cluster has no HelmChart resource, so it has no addons to show.",
  cure: "k3s and RKE2 install it at start. Check that this is the right context. Adoption and the Nodes page work on any cluster.",
  command: "kubectl config get-contexts",
};
const CLOSED: FailureInfo = { code: "unavailable", message: "The cluster's cache was closed before its first read." };
/** A single read reuses a few sockets. With a watch for each kind, there is nothing to save. */
const LISTS_AT_ONCE = 3;
const NO_LOG = "The kubelet on the pod's node did not send the log.";

export class LiveSource implements Source {
  readonly name: string;
  readonly state = new ClusterState();
  readonly client: KubeClient;
  private readonly cache: WatchCache;
  private readonly timing: Timing;
  private readonly listeners = new Set<() => void>();
  private readonly closer = new AbortController();
  private readonly firstRead: Promise<void>;
  private readonly heartbeat?: NodeJS.Timeout;
  /** When each node's kubelet last failed to answer. */
  private readonly silentKubelets = new Map<string, number>();
  private readonly served = new LRUCache<string, ApiResource[]>({
    max: 200,
    ttl: MINUTE,
    ignoreFetchAbort: true,
    fetchMethod: (apiVersion) => resourcesIn(this.client, apiVersion),
  });
  private endFirstRead = (): void => undefined;
  private contextNamespace?: string;
  private serverVersion?: string;
  private identity?: string;
  private serverChange?: SourceStatus["serverChange"];
  private silence?: FailureInfo;
  private currentAt?: number;
  private hasProbed = false;
  private isProbing = false;
  private isDown = false;

  constructor({ name, access, watch, namespace, timing }: LiveOptions) {
    this.name = name;
    // Every open request listens, and more than ten is no leak.
    setMaxListeners(0, this.closer.signal);
    this.client = new KubeClient(access);
    this.timing = { ...DEFAULT_TIMING, ...timing };
    this.firstRead = new Promise((resolve) => (this.endFirstRead = resolve));
    // The first probe goes alone: in a fleet, it would otherwise time out behind hundreds of TLS handshakes.
    const inTurn = pLimit(1);
    void inTurn(() => this.probe()).then(() => (inTurn.concurrency = watch ? Infinity : LISTS_AT_ONCE));
    const context = {
      client: this.client,
      state: this.state,
      timing: this.timing,
      watch,
      inTurn,
      onChange: () => this.onFeedChange(),
    };
    this.cache = new WatchCache(context, () => [namespace, this.contextNamespace].filter(isPresent));
    if (!watch) return;
    this.heartbeat = setInterval(() => void this.probe(), this.timing.heartbeat).unref();
    this.state.subscribe((topics) => topics.includes(TOPIC.kind("CustomResourceDefinition")) && this.retry("absent"));
  }

  now(): number {
    const { phase, asOf } = this.status();
    // Nothing is seen to happen during an outage, so no wait may run out because of it.
    return (phase === "stale" && asOf ? asOf : Date.now()) + this.client.clockOffset;
  }

  ready(): Promise<void> {
    return this.firstRead;
  }

  lookIn(namespaces: string[]): void {
    this.cache.lookIn(namespaces);
  }

  onStatus(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  status(): SourceStatus {
    const feeds = this.cache.feeds();
    const hidden = WATCHED.filter(({ isOptional }) => !isOptional).flatMap(({ kind }) => this.state.gapOf(kind) ?? []);
    const { clockOffset } = this.client;
    const base = { hidden, clockOffset, serverVersion: this.serverVersion, serverChange: this.serverChange };
    if (this.closer.signal.aborted && !this.currentAt) return { ...base, phase: "failed", failure: CLOSED };
    const charts = feeds.filter(({ watched }) => watched.kind === "HelmChart");
    // A kind that has never been readable is a gap in the evidence, not an outage.
    const broken = feeds.find((feed) => feed.phase === "broken" && (feed.hasListed || charts.includes(feed)));
    const failure = this.silence ?? broken?.failure;
    if (failure) return { ...base, phase: this.currentAt ? "stale" : "failed", asOf: this.currentAt, failure };
    const isStarting = !this.hasProbed || feeds.some(({ phase }) => phase === "starting");
    if (isStarting && !this.currentAt) return { ...base, phase: "connecting" };
    if (!this.cache.isInstalled("HelmChart")) return { ...base, phase: "failed", failure: NO_CRD };
    if (charts.some(({ phase }) => phase !== "forbidden")) return { ...base, phase: "live" };
    const cure =
      "Ask for list and watch on helmcharts.helm.cattle.io. If you have that in one namespace, name it: a command takes --namespace.";
    return {
      ...base,
      phase: "failed",
      failure: { code: "forbidden", message: "You may not read HelmCharts in this cluster.", cure },
    };
  }

  async get<K extends Kind>(kind: K, { namespace, name }: NamespacedName): Promise<KindTypes[K] | undefined> {
    const path = apiPath(resourceOf(kind), namespace, name);
    return this.client.json<KindTypes[K]>({ path, signal: this.closer.signal }).catch(ignoring("not-found"));
  }

  async getObject(ref: ApiRef): Promise<KubeObject | undefined> {
    const known = knownKindOf(ref);
    if (known) return this.get(known, ref);
    const resource = (await this.served.forceFetch(ref.apiVersion)).find(({ kind }) => kind === ref.kind);
    // The object may live on under another version.
    if (!resource) throw new Failure("not-found", `This cluster does not serve ${ref.kind} as ${ref.apiVersion}.`);
    const path = apiPath(resource, ref.namespace, ref.name);
    return this.client.json<KubeObject>({ path, signal: this.closer.signal }).catch(ignoring("not-found"));
  }

  async list<K extends Kind>(kind: K, selection: Selection = {}): Promise<KindTypes[K][]> {
    const pages: KubeObject[][] = [];
    await listPages(this.client, resourceOf(kind), selection, (page) => pages.push(page), {
      signal: this.closer.signal,
    });
    return pages.flat() as KindTypes[K][];
  }

  async *readLog(
    request: LogRequest,
    { follow, signal }: { follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncGenerator<string[]> {
    const { namespace, pod, container, previous } = request;
    const path = `${apiPath(resourceOf("Pod"), namespace, pod)}/log`;
    const query = { container, previous, follow, limitBytes: follow ? MAX_LOG_BYTES : undefined };
    const timeoutMs = this.timing.kubelet;
    const node = this.state.get("Pod", { namespace, name: pod })?.spec?.nodeName ?? `${namespace}/${pod}`;
    // Otherwise a hundred logs on one silent node would each be waited for in turn.
    if (Date.now() - (this.silentKubelets.get(node) ?? 0) < timeoutMs) throw new Failure("unavailable", NO_LOG);
    this.silentKubelets.delete(node);
    let hasAnswered = false;
    try {
      const chunks = this.client.stream(
        { path, query, signal, timeoutMs, isEndless: follow },
        () => (hasAnswered = true),
      );
      yield* follow ? logStartOf(chunks) : logEndOf(chunks);
    } catch (error) {
      if (!isFailure(error, "unreachable") || this.isDown || signal?.aborted) throw error;
      if (!hasAnswered) this.silentKubelets.set(node, Date.now());
      throw new Failure("unavailable", NO_LOG);
    }
  }

  async readConfigz(node: string): Promise<JsonMap> {
    const path = `${apiPath(resourceOf("Node"), "", node)}/proxy/configz`;
    const { kubeletconfig } = await this.client.json<JsonMap>({ path, timeoutMs: this.timing.kubelet });
    if (!isMap(kubeletconfig)) throw new Failure("unavailable", `The kubelet on ${node} sent no configuration.`);
    return kubeletconfig;
  }

  close(): void {
    clearInterval(this.heartbeat);
    this.closer.abort();
    this.endFirstRead();
    this.listeners.clear();
    this.cache.stop();
    this.client.connection.dropSockets();
  }

  /** An idle watch looks the same as a dead one, so ask for something small now and then. */
  private async probe(): Promise<void> {
    if (this.isProbing) return;
    this.isProbing = true;
    const startedAt = Date.now();
    try {
      const { namespace, identity, server } = await this.client.connection.endpoint();
      if (this.identity && this.identity !== identity) this.serverChange = { to: server.origin, at: Date.now() };
      [this.contextNamespace, this.identity] = [namespace, identity];
      const request = { path: "/version", timeoutMs: this.timing.grace, signal: this.closer.signal };
      const version = await this.client
        .json<{ gitVersion?: string }>(request)
        .catch(ignoring("forbidden", "unavailable"));
      this.serverVersion = version?.gitVersion ?? this.serverVersion;
      if (this.silence) this.retry("broken");
      this.silence = undefined;
    } catch (error) {
      if (this.closer.signal.aborted) return;
      // A server that is busy sending our lists is slow, not gone.
      const isBusy = isFailure(error, "unreachable") && this.client.heardAt > startedAt + this.timing.grace / 2;
      // The watches may be waiting on dead sockets.
      if (!isBusy && !this.silence && this.hasProbed) this.client.connection.dropSockets();
      if (!isBusy) this.silence = failureInfoOf(error);
    }
    this.isProbing = false;
    this.hasProbed = true;
    this.announce();
  }

  private retry(phase: "absent" | "broken"): void {
    for (const feed of this.cache.feeds()) if (feed.phase === phase) feed.retryNow();
  }

  private onFeedChange(): void {
    // A feed that got through ends the silence sooner than the next heartbeat would.
    if (this.heartbeat && this.silence && this.cache.feeds().some(({ phase }) => phase === "current"))
      void this.probe();
    this.announce();
  }

  private announce(): void {
    // Kinds that failed only because the server was down get their first read before anything is called current.
    if (this.heartbeat && this.isDown && !this.status().failure) this.retry("broken");
    const { phase, failure } = this.status();
    this.isDown = failure !== undefined;
    if (phase === "live") this.currentAt = Date.now();
    if (phase !== "connecting") this.endFirstRead();
    for (const listener of this.listeners) listener();
  }
}
