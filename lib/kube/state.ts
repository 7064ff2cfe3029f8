import { isWorkloadKind, type Kind, type KindTypes } from "./kinds";
import { addonOf, labelOf, MARKS, releaseOf } from "./marks";
import { keyOf, type NamespacedName, type ObjectRef, refOf } from "./refs";
import type { Server } from "./server";
import type { HelmChart, KubeEvent, KubeObject, Role } from "./types";

/** A state holds the API's objects, and what was read on servers. */
export type StateTypes = KindTypes & { Server: Server };
export type StateKind = keyof StateTypes;

/** Most objects of a release are of these kinds. They share one index, or each verdict would depend on hundreds. */
const SELDOM_OWNER = /^(?:ConfigMap|Secret|ServiceAccount|(?:Cluster)?Role(?:Binding)?|CustomResourceDefinition)$/;

/** Names under which objects can be found without a scan. */
export const INDEX = {
  /** Records, workloads and services of a release, and the HelmChart that declares it. */
  release: ({ namespace, name }: NamespacedName): string => `release:${namespace}/${name}`,
  /** Jobs and pods that helm-controller made for a chart. */
  chart: ({ namespace, name }: NamespacedName): string => `chart:${namespace}/${name}`,
  addon: (name: string): string => `addon:${name}`,
  /** Workloads that an operator made for an object of this kind and name, in any namespace. */
  operated: ({ kind, name }: Pick<ObjectRef, "kind" | "name">): string =>
    SELDOM_OWNER.test(kind) ? "operated" : `operated:${kind}/${name}`,
  /** Release records with this status. */
  uninstalling: "uninstalling",
  role: (role: Role): string => `role:${role}`,
  /** Events about one object. */
  about: (ref: ObjectRef): string => `about:${keyOf(ref)}`,
  /** Warnings about pods whose names begin with a workload's or Job's. */
  podWarnings: ({ namespace, name }: NamespacedName): string => `pods:${namespace}/${name}`,
};

/** How much of a kind could be read. */
export interface Coverage {
  /** Absent when the whole cluster could be read. */
  namespaces?: string[];
  /** Why the rest could not, as a sentence that also says what would settle it. */
  gap?: string;
}

/** All that rules may read. */
export interface ClusterView {
  get<K extends StateKind>(kind: K, name: NamespacedName): StateTypes[K] | undefined;
  list<K extends StateKind>(kind: K): StateTypes[K][];
  find<K extends StateKind>(kind: K, index: string): StateTypes[K][];
  /** Why objects of this kind may be missing from view in this namespace; undefined if none are. */
  gapOf(kind: Kind, namespace?: string): string | undefined;
  /** When a Job of this name was last seen to go; 0 if not lately. */
  jobRemovedAt(name: NamespacedName): number;
}

/** A topic names something that a view can be asked, so that a change can tell whose answers it outdates. */
export const TOPIC = {
  object: keyOf,
  kind: (kind: string): string => kind,
  index: (kind: string, index: string): string => `${kind}@${index}`,
  coverage: "coverage",
};

const MAX_REMOVED_JOBS = 2000;

function indexesOf(object: KubeObject): string[] {
  const { kind, namespace, name } = refOf(object);
  if (kind === "Event") return eventIndexesOf(object);
  const addon = addonOf(object);
  const chart = labelOf(object, MARKS.chart);
  const indexes = (object.facts?.roles ?? []).map(INDEX.role);
  if (addon) indexes.push(INDEX.addon(addon));
  if (chart && (kind === "Job" || kind === "Pod")) indexes.push(INDEX.chart({ namespace, name: chart }));
  if ((kind === "Secret" || kind === "ConfigMap") && labelOf(object, "owner") === "helm") {
    indexes.push(INDEX.release({ namespace, name: labelOf(object, "name") ?? "" }));
    if (labelOf(object, "status") === "uninstalling") indexes.push(INDEX.uninstalling);
  }
  if (kind === "HelmChart")
    indexes.push(INDEX.release({ namespace: (object as HelmChart).spec?.targetNamespace || namespace, name }));
  const release = isWorkloadKind(kind) || kind === "Service" || kind === "APIService" ? releaseOf(object) : undefined;
  if (release) indexes.push(INDEX.release(release));
  else if (isWorkloadKind(kind) && !addon) indexes.push(...(object.metadata.ownerReferences ?? []).map(INDEX.operated));
  return indexes;
}

function eventIndexesOf(event: KubeEvent): string[] {
  const { kind = "", namespace = "", name = "" } = event.involvedObject ?? {};
  const indexes = [INDEX.about({ kind, namespace, name })];
  if (kind !== "Pod" || event.type !== "Warning") return indexes;
  // A pod is named after its owner plus one suffix, or two under a Deployment.
  const parts = name.split("-");
  return [...indexes, ...[-1, -2].map((end) => INDEX.podWarnings({ namespace, name: parts.slice(0, end).join("-") }))];
}

function topicsOf(object: KubeObject): string[] {
  return [TOPIC.kind(object.kind), ...indexesOf(object).map((index) => TOPIC.index(object.kind, index))];
}

/** The cluster as plain, reduced objects. A live cluster and a snapshot both fill one. */
export class ClusterState implements ClusterView {
  private readonly objects = new Map<string, KubeObject>();
  private readonly members = new Map<string, Set<KubeObject>>();
  private readonly coverage = new Map<string, Coverage>();
  private readonly removedJobs = new Map<string, number>();
  private readonly listeners = new Set<(topics: string[]) => void>();

  get<K extends StateKind>(kind: K, { namespace, name }: NamespacedName): StateTypes[K] | undefined {
    return this.objects.get(keyOf({ kind, namespace, name })) as StateTypes[K] | undefined;
  }

  list<K extends StateKind>(kind: K): StateTypes[K][] {
    return [...(this.members.get(TOPIC.kind(kind)) ?? [])] as StateTypes[K][];
  }

  find<K extends StateKind>(kind: K, index: string): StateTypes[K][] {
    return [...(this.members.get(TOPIC.index(kind, index)) ?? [])] as StateTypes[K][];
  }

  gapOf(kind: Kind, namespace?: string): string | undefined {
    const { namespaces, gap } = this.coverage.get(kind) ?? {};
    return namespace !== undefined && namespaces?.includes(namespace) ? undefined : gap;
  }

  jobRemovedAt(name: NamespacedName): number {
    return this.removedJobs.get(keyOf({ ...name, kind: "Job" })) ?? 0;
  }

  put(object: KubeObject): void {
    const key = keyOf(refOf(object));
    const outdated = this.unlink(key);
    const topics = topicsOf(object);
    this.objects.set(key, object);
    for (const topic of topics) this.members.set(topic, (this.members.get(topic) ?? new Set()).add(object));
    this.announce([key, ...topics, ...outdated]);
  }

  remove(ref: ObjectRef, now: number): void {
    const key = keyOf(ref);
    if (!this.objects.has(key)) return;
    if (ref.kind === "Job") this.noteRemovedJob(key, now);
    this.announce([key, ...this.unlink(key)]);
  }

  setCoverage(kind: Kind, coverage: Coverage): void {
    if (JSON.stringify(coverage) === JSON.stringify(this.coverage.get(kind) ?? {})) return;
    this.coverage.set(kind, coverage);
    this.announce([TOPIC.coverage]);
  }

  /** Calls back with the topics that each change touches. Returns the way to stop. */
  subscribe(listener: (topics: string[]) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private unlink(key: string): string[] {
    const object = this.objects.get(key);
    if (!object) return [];
    this.objects.delete(key);
    const topics = topicsOf(object);
    for (const topic of topics) {
      const members = this.members.get(topic);
      members?.delete(object);
      if (members?.size === 0) this.members.delete(topic);
    }
    return topics;
  }

  private noteRemovedJob(key: string, now: number): void {
    this.removedJobs.delete(key);
    this.removedJobs.set(key, now);
    const [oldest] = this.removedJobs.keys();
    if (oldest && this.removedJobs.size > MAX_REMOVED_JOBS) this.removedJobs.delete(oldest);
  }

  private announce(topics: string[]): void {
    for (const listener of this.listeners) listener(topics);
  }
}

/** A view that adds to `topics` whatever it is asked. */
export function recordingView(view: ClusterView, topics: Set<string>): ClusterView {
  return {
    get: (kind, name) => (topics.add(TOPIC.object({ ...name, kind })), view.get(kind, name)),
    list: (kind) => (topics.add(TOPIC.kind(kind)), view.list(kind)),
    find: (kind, index) => (topics.add(TOPIC.index(kind, index)), view.find(kind, index)),
    gapOf: (kind, namespace) => view.gapOf(kind, namespace),
    jobRemovedAt: (name) => view.jobRemovedAt(name),
  };
}
