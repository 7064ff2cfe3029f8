import pLimit from "p-limit";
import { APP_LOG_LINES, type LogRequest, type Source } from "@/lib/cluster/source";
import { encodeRelease } from "@/lib/helm/record";
import type { Files } from "@/lib/helm/tar";
import { ignoring, isFailure } from "@/lib/kube/failure";
import { isApiSubjectKind, isWorkloadKind } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import { refOf } from "@/lib/kube/refs";
import type { DataObject, KubeObject, Pod } from "@/lib/kube/types";
import { maskObject } from "@/lib/redact/object";
import { maskRelease } from "@/lib/redact/release";
import { hideAll } from "@/lib/redact/text";
import { maskMap, patternMasker } from "@/lib/redact/tree";
import { type IncludedObject, includedObjectsOf, isReleaseRecord, WHOLE_KINDS } from "./contents";
import { Collector } from "./collect";
import { configzPath, FORMAT_VERSION, INFO_FILE, logPath, OBJECTS_FILE, type SnapshotInfo } from "./layout";
import { serverFilesOf } from "./servers";

function maskedObjectOf({ object, masker, release }: IncludedObject, source: Source): KubeObject {
  if (isReleaseRecord(object)) {
    const { data: _, ...rest } = object as DataObject;
    // A record that does not decode cannot be masked; an empty one is just as damaged.
    const data = { release: release ? encodeRelease(maskRelease(release, masker), object.kind) : "" };
    return { ...maskObject(rest, masker), data } as DataObject;
  }
  const masked = maskObject(object, masker);
  const { declaredKeys, formerOwners } =
    (isApiSubjectKind(object.kind) && source.state.get(object.kind, refOf(object))?.facts) || {};
  if (!declaredKeys && !formerOwners) return masked;
  const annotations = {
    ...masked.metadata.annotations,
    [MARKS.snapshotFacts]: JSON.stringify({ declaredKeys, formerOwners }),
  };
  return { ...masked, metadata: { ...masked.metadata, annotations } };
}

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

export interface SnapshotOptions {
  /** Also ask each kubelet for its settings, which needs `nodes/proxy`. */
  configz?: boolean;
  /** Also keep the last lines of the applications' containers that are not ready. */
  appLogs?: boolean;
}

/** The files of a masked snapshot. */
export async function takeSnapshot(source: Source, { configz, appLogs = false }: SnapshotOptions = {}): Promise<Files> {
  const collector = new Collector(source);
  await collector.collect();
  const takenAt = new Date(source.now()).toISOString();
  const included = await includedObjectsOf(
    collector,
    ({ kind, ...name }) => isWorkloadKind(kind) && Boolean(source.state.get(kind, name)?.facts?.roles?.length),
  );
  const files: Files = new Map();
  const limit = pLimit(8);

  const logs = included.flatMap((entry) =>
    logRequestsOf(entry, appLogs).map(async (request) => {
      const text = await limit(readWholeLog, source, request);
      // Masked whole, since a private key is known only by its first line.
      const lines = text === undefined ? undefined : entry.masker.text(text).split("\n");
      if (lines)
        files.set(logPath(request), Buffer.from(lines.slice(entry.isOfRun ? 0 : -1 - APP_LOG_LINES).join("\n")));
    }),
  );
  const kubelets = (configz ? source.state.list("Node") : []).map(async ({ metadata: { name } }) => {
    const config = await limit(() =>
      source.readConfigz(name).catch(ignoring("forbidden", "unavailable", "invalid", "unreachable")),
    );
    if (config) files.set(configzPath(name), jsonFile({ kubeletconfig: maskMap(config, patternMasker(hideAll)) }));
  });
  await Promise.all([...logs, ...kubelets]);

  const isPod = ({ kind }: KubeObject): boolean => kind === "Pod";
  const holdsEveryPod =
    included.filter(({ object }) => isPod(object)).length === [...collector.objects.values()].filter(isPod).length;
  const info: SnapshotInfo = {
    formatVersion: FORMAT_VERSION,
    takenAt,
    serverVersion: { gitVersion: source.status().serverVersion },
    ...collector.contents([...WHOLE_KINDS, ...(holdsEveryPod ? ["Pod"] : [])]),
  };
  const items = included.map((entry) => JSON.stringify(maskedObjectOf(entry, source)));
  for (const [path, bytes] of serverFilesOf(source.state)) files.set(path, bytes);
  files.set(INFO_FILE, jsonFile(info));
  files.set(OBJECTS_FILE, Buffer.from(`{"apiVersion":"v1","kind":"List","items":[\n${items.join(",\n")}\n]}\n`));
  return files;
}
