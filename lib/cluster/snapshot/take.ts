import { APP_LOG_LINES, type LogRequest, type Source } from "@/lib/cluster/source";
import { chunksOf, isPresent } from "@/lib/kube/collections";
import { ignoring, isFailure } from "@/lib/kube/failure";
import { isApiSubjectKind, isWorkloadKind } from "@/lib/kube/kinds";
import { type ObjectRef, refOf } from "@/lib/kube/refs";
import type { Pod } from "@/lib/kube/types";
import { hideAll } from "@/lib/redact/text";
import { maskMap, patternMasker } from "@/lib/redact/tree";
import { Collector } from "./collect";
import { batchesOf, type IncludedObject, type Progress, WHOLE_KINDS } from "./contents";
import { configzPath, FORMAT_VERSION, INFO_FILE, logPath, objectsPath, type SnapshotInfo } from "./layout";
import { maskLog, maskObjects, type ToMask } from "./masking";
import { serverFilesOf } from "./servers";

type File = [path: string, body: Buffer];

/** A tar states each file's size before its bytes, so this much is held at a time. */
const PART_BYTES = 16 * 2 ** 20;
const READS_AT_ONCE = 8;

/** Every container of an install or hook pod. Of an application, only those that are not ready, and only if asked. */
function logRequestsOf({ object, isOfRun }: IncludedObject, appLogs: boolean): LogRequest[] {
  if (object.kind !== "Pod" || !(isOfRun || appLogs)) return [];
  const { namespace, name: pod } = refOf(object);
  const { phase, initContainerStatuses = [], containerStatuses = [] } = (object as Pod).status ?? {};
  return [...initContainerStatuses, ...containerStatuses]
    .filter(({ ready }) => isOfRun || !(ready || phase === "Succeeded"))
    .flatMap(({ name: container, state, lastState }) => [
      ...(state?.running || state?.terminated || lastState?.terminated
        ? [{ namespace, pod, container, previous: false }]
        : []),
      ...(lastState?.terminated ? [{ namespace, pod, container, previous: true }] : []),
    ]);
}

async function readWholeLog(source: Source, request: LogRequest): Promise<string | undefined> {
  const batches: string[] = [];
  try {
    for await (const lines of source.readLog(request)) batches.push(`${lines.join("\n")}\n`);
    return batches.join("");
  } catch (error) {
    if (isFailure(error)) return undefined;
    throw error;
  }
}

function jsonFile(value: object): Buffer {
  return Buffer.from(`${JSON.stringify(value)}\n`);
}

/** Gathers objects into files of a bounded size. */
class ObjectFiles {
  count = 0;
  private items: Buffer[] = [];
  private bytes = 0;

  *add(jsons: readonly string[]): Generator<File> {
    for (const json of jsons) {
      if (this.bytes > PART_BYTES) yield this.finish();
      const item = Buffer.from(`${this.items.length > 0 ? "," : ""}\n${json}`);
      this.items.push(item);
      this.bytes += item.length;
    }
  }

  finish(): File {
    const [start, end] = [Buffer.from('{"apiVersion":"v1","kind":"List","items":['), Buffer.from("\n]}\n")];
    this.bytes = 0;
    return [objectsPath(++this.count), Buffer.concat([start, ...this.items.splice(0), end])];
  }
}

function withFacts({ object, known }: IncludedObject, { state }: Source): ToMask {
  const { declaredKeys, formerOwners } =
    (isApiSubjectKind(object.kind) && state.get(object.kind, refOf(object))?.facts) || {};
  return { object, known, facts: { declaredKeys, formerOwners } };
}

async function logFileOf(source: Source, request: LogRequest, pod: IncludedObject): Promise<File | undefined> {
  const text = await readWholeLog(source, request);
  if (text === undefined) return undefined;
  return [logPath(request), Buffer.from(await maskLog(text, pod.known, pod.isOfRun ? undefined : APP_LOG_LINES))];
}

async function kubeletFileOf(source: Source, node: string): Promise<File | undefined> {
  const config = await source.readConfigz(node).catch(ignoring("forbidden", "unavailable", "invalid", "unreachable"));
  return config && [configzPath(node), jsonFile({ kubeletconfig: maskMap(config, patternMasker(hideAll)) })];
}

export interface SnapshotOptions {
  /** Also ask each kubelet for its settings, which needs `nodes/proxy`. */
  configz?: boolean;
  /** Also keep the last lines of the applications' containers that are not ready. */
  appLogs?: boolean;
  onProgress?(progress: Progress): void;
}

/** The files of a masked snapshot. It reads on only as they are taken. */
export async function* takeSnapshot(source: Source, options: SnapshotOptions = {}): AsyncGenerator<File> {
  const { configz, appLogs = false, onProgress } = options;
  const collector = new Collector(source);
  await collector.collect();
  const takenAt = new Date(source.now()).toISOString();
  const hasRole = ({ kind, ...name }: ObjectRef): boolean =>
    isWorkloadKind(kind) && Boolean(source.state.get(kind, name)?.facts?.roles?.length);

  const objectFiles = new ObjectFiles();
  const pods: IncludedObject[] = [];
  let holdsDeltas = false;
  for await (const { objects = [], records = [], hasDeltas, progress } of batchesOf(collector, hasRole)) {
    onProgress?.(progress);
    holdsDeltas ||= Boolean(hasDeltas);
    pods.push(...objects.filter(({ object }) => object.kind === "Pod"));
    yield* objectFiles.add(records);
    if (objects.length > 0) yield* objectFiles.add(await maskObjects(objects.map((one) => withFacts(one, source))));
  }
  yield objectFiles.finish();

  const reads = [
    ...pods.flatMap((pod) => logRequestsOf(pod, appLogs).map((request) => () => logFileOf(source, request, pod))),
    ...(configz ? source.state.list("Node") : []).map((node) => () => kubeletFileOf(source, node.metadata.name)),
  ];
  for (const [done, chunk] of chunksOf(reads, READS_AT_ONCE)) {
    onProgress?.({ what: configz ? "logs and kubelet settings" : "logs", done, total: reads.length });
    yield* (await Promise.all(chunk.map((read) => read()))).filter(isPresent);
  }
  yield* serverFilesOf(source.state);

  const holdsEveryPod = pods.length === [...collector.objects.values()].filter(({ kind }) => kind === "Pod").length;
  const info: SnapshotInfo = {
    // The oldest that can say it all, so that a small snapshot opens in every Refloat.
    formatVersion: holdsDeltas || objectFiles.count > 1 ? FORMAT_VERSION : 1,
    objectFiles: objectFiles.count > 1 ? objectFiles.count : undefined,
    takenAt,
    serverVersion: { gitVersion: source.status().serverVersion },
    ...collector.contents([...WHOLE_KINDS, ...(holdsEveryPod ? ["Pod"] : [])]),
  };
  yield [INFO_FILE, jsonFile(info)];
}
