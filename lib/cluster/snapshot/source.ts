import { basename } from "node:path";
import { logEndOf } from "@/lib/cluster/lines";
import type { Selection } from "@/lib/cluster/list";
import { reduceObject } from "@/lib/cluster/reduce";
import { type LogRequest, MAX_LOG_BYTES, type Source, type SourceStatus } from "@/lib/cluster/source";
import { isSelected, WATCHED } from "@/lib/cluster/watched";
import { groupBy } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import {
  groupOf,
  isApiSubjectKind,
  isWorkloadKind,
  type Kind,
  KINDS,
  type KindTypes,
  knownKindOf,
  resourceOf,
} from "@/lib/kube/kinds";
import { inferenceOf } from "@/lib/kube/marks";
import { type ApiRef, keyOf, type NamespacedName, refOf } from "@/lib/kube/refs";
import { ClusterState, type Coverage } from "@/lib/kube/state";
import { listOf } from "@/lib/kube/text";
import { timeOf } from "@/lib/kube/time";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { decodeText } from "@/lib/yaml/decode";
import { isReleaseRecord } from "./contents";
import { gapFor, inferredCoverageOf, statedCoverageOf } from "./coverage";
import type { SnapshotInfo } from "./layout";
import { readSaved } from "./readers";
import type { SavedCluster } from "./readers/saved-cluster";
import { bytesOf, Unpacker } from "./unpack";

/** Deadlines such as deletionTimestamp can lie in the future, so only times of past events count. */
function newestTimeIn(objects: readonly KubeObject[]): number {
  const past =
    /"(?:creationTimestamp|time|lastTimestamp|eventTime|last\w+Time|(?:start|completion)Time|(?:started|finished)At)":"([\d-]{10}T[^"]+)"/g;
  let newest = 0;
  for (const object of objects)
    for (const [, time] of JSON.stringify(object).matchAll(past)) newest = Math.max(newest, timeOf(time));
  return newest;
}

/** Keeps what says whose object it is, as far as that can be read. */
function damagedStubOf({ apiVersion, kind, metadata }: KubeObject): KubeObject {
  const facts = { isDamaged: true };
  try {
    return { apiVersion, kind, metadata: reduceObject({ apiVersion, kind, metadata }).metadata, facts };
  } catch {
    return { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace }, facts };
  }
}

function groupKindOf({ apiVersion, kind }: Pick<ApiRef, "apiVersion" | "kind">): string {
  return `${kind}.${groupOf(apiVersion)}`;
}

/** A saved cluster, behind the same interface as a live one. */
export class SnapshotSource implements Source {
  readonly state = new ClusterState();
  readonly inferred: KubeObject[];
  private readonly byKind: Map<Kind | undefined, KubeObject[]>;
  private readonly byKey = new Map<string, KubeObject>();
  private readonly ofOtherKinds: Map<string, KubeObject[]>;
  private readonly besidesRecords = new Map<Kind, Coverage>();
  private readonly info?: SnapshotInfo;
  private readonly takenAt: number;
  private skipped: number;

  static open(path: string): SnapshotSource {
    const unpacker = new Unpacker();
    try {
      return new SnapshotSource(basename(path), readSaved(unpacker.open(path), path, unpacker), () => unpacker.close());
    } catch (error) {
      unpacker.close();
      throw error;
    }
  }

  constructor(
    readonly name: string,
    private readonly saved: SavedCluster,
    readonly close: () => void = () => undefined,
  ) {
    const { objects, skipped, info, servers = [] } = saved;
    this.info = info;
    this.skipped = skipped;
    this.takenAt = timeOf(this.info?.takenAt) || newestTimeIn(objects);
    this.inferred = objects.filter(inferenceOf);
    this.byKind = groupBy(objects, knownKindOf);
    this.ofOtherKinds = groupBy(this.byKind.get(undefined) ?? [], groupKindOf);
    for (const kind of KINDS) {
      this.cover(kind, objects);
      for (const object of this.byKind.get(kind) ?? []) this.load(kind, object);
    }
    for (const server of servers) this.state.put(server);
  }

  now(): number {
    return this.takenAt;
  }

  status(): SourceStatus {
    const missing = WATCHED.flatMap(({ kind, isOptional }) => (!isOptional && this.state.gapOf(kind) ? [kind] : []));
    const hidden =
      missing.length > 0
        ? [
            `The snapshot may lack all or some ${listOf(
              missing.map((kind) => `${kind}s`),
              12,
            )}.`,
          ]
        : [];
    return {
      phase: "snapshot",
      asOf: this.takenAt,
      hidden: [...(this.saved.notes ?? []), ...hidden],
      serverVersion: this.info?.serverVersion?.gitVersion,
      skipped: this.skipped || undefined,
    };
  }

  async ready(): Promise<void> {}

  onStatus(): () => void {
    return () => undefined;
  }

  async get<K extends Kind>(kind: K, name: NamespacedName): Promise<KindTypes[K] | undefined> {
    const key = keyOf({ ...name, kind });
    const object = this.byKey.get(key);
    if (this.info?.unread?.includes(key)) throw new Failure("unavailable", gapFor(kind));
    // What is edited or planned from a guess would overwrite what the real one holds.
    const inference = object && inferenceOf(object);
    if (inference) throw new Failure("unavailable", inference, { cure: "Open a snapshot from `refloat snapshot`." });
    if (!object && !this.info?.absent?.includes(key)) this.assertCollected(kind, name);
    return object as KindTypes[K] | undefined;
  }

  async getObject(ref: ApiRef): Promise<KubeObject | undefined> {
    if (this.info?.absent?.includes(keyOf(ref))) return undefined;
    const known = knownKindOf(ref);
    if (known) {
      const object = await this.get(known, resourceOf(known).namespaced ? ref : { ...ref, namespace: "" });
      const isNameOnly = known === "Service" && object && !("spec" in object);
      if (isNameOnly || !(object || isWorkloadKind(known) || this.keepsAll(known)))
        throw new Failure("unavailable", gapFor(known));
      return object;
    }
    const neighbours = (this.ofOtherKinds.get(groupKindOf(ref)) ?? []).filter(
      ({ metadata }) => !metadata.namespace || metadata.namespace === ref.namespace,
    );
    const object = neighbours.find(({ metadata }) => metadata.name === ref.name);
    if (object || (neighbours.length > 0 && this.keepsAll(ref.kind))) return object;
    throw new Failure("unavailable", gapFor(ref.kind));
  }

  async list<K extends Kind>(kind: K, selection: Selection = {}): Promise<KindTypes[K][]> {
    if (selection.whole && !this.keepsAll(kind)) throw new Failure("unavailable", gapFor(kind));
    this.assertCollected(kind, selection);
    return (this.byKind.get(kind) ?? []).filter((object) => isSelected(object, selection)) as KindTypes[K][];
  }

  async *readLog(request: LogRequest): AsyncGenerator<string[]> {
    const log = this.saved.logOf(request);
    if (!log) throw new Failure("unavailable", "The snapshot does not hold this log.");
    const { plainLine } = this.saved;
    const chunks = log.size > MAX_LOG_BYTES ? log.chunks() : [Buffer.from(decodeText(bytesOf(log)))];
    // The first release saved any number of lines, and its snapshots open whole.
    const maxLines = this.info?.formatVersion === 1 ? Infinity : undefined;
    for await (const lines of logEndOf(chunks, MAX_LOG_BYTES, maxLines)) yield plainLine ? lines.map(plainLine) : lines;
  }

  async readConfigz(node: string): Promise<JsonMap> {
    const config = this.saved.configzOf?.(node);
    if (!config) throw new Failure("unavailable", `The snapshot does not hold the kubelet settings of ${node}.`);
    return config;
  }

  /** Refloat leaves out what is no addon's. A dump by kubectl does not. */
  private keepsAll(kind: string): boolean {
    return this.info?.wholeKinds?.includes(kind) ?? true;
  }

  private load(kind: Kind, object: KubeObject): void {
    this.byKey.set(keyOf(refOf(object)), object);
    try {
      if (WATCHED.some((watched) => watched.kind === kind && isSelected(object, watched)))
        this.state.put(reduceObject(object));
    } catch {
      this.skipped++;
      // Left out, a Job or workload would pass for one that does not exist.
      if (isApiSubjectKind(kind) || isWorkloadKind(kind) || kind === "Job" || kind === "Pod")
        this.state.put(damagedStubOf(object));
    }
  }

  /** The state's coverage of Secrets and ConfigMaps is that of release records. A dump may hold only those, or only others. */
  private cover(kind: Kind, dump: readonly KubeObject[]): void {
    if (this.info) return this.state.setCoverage(kind, statedCoverageOf(this.info, kind));
    const held = this.byKind.get(kind) ?? [];
    if (kind !== "Secret" && kind !== "ConfigMap")
      return this.state.setCoverage(kind, inferredCoverageOf(kind, held, dump));
    const others = held.filter((object) => !isReleaseRecord(object));
    this.state.setCoverage(kind, inferredCoverageOf(kind, held.filter(isReleaseRecord), dump));
    this.besidesRecords.set(kind, inferredCoverageOf(kind, others, dump));
  }

  private assertCollected(kind: Kind, { namespace = "", labels }: Selection): void {
    const others = labels?.matchLabels?.owner === "helm" ? undefined : this.besidesRecords.get(kind);
    if (others?.namespaces?.includes(namespace)) return;
    const gap = others ? others.gap : this.state.gapOf(kind, namespace);
    if (gap) throw new Failure("unavailable", gap);
  }
}
