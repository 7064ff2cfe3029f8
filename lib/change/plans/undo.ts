import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import { addonAt, requireServers } from "@/lib/change/files/servers";
import { otherCluster } from "@/lib/change/fingerprint";
import type { IntentOf } from "@/lib/change/intent";
import { releaseListing } from "@/lib/change/live-release";
import { batchesOf } from "@/lib/change/phases";
import { type ChangeContext, chartOfWrite, isRerun, patchOf, type Plan, type Write } from "@/lib/change/plan";
import { seal, unseal } from "@/lib/change/seal";
import { backupPathOf, checksumOf } from "@/lib/cluster/server-files/files";
import { groupBy, unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { asJson, formatPath, getIn, isMap, jsonEqual, leavesOf } from "@/lib/kube/json";
import { isApiSubjectKind } from "@/lib/kube/kinds";
import { releaseOf } from "@/lib/kube/marks";
import { describeRef, type NamespacedName, pathOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { undoTitleOf } from "@/lib/kube/undo-title";
import { baseNameOf } from "@/lib/manifest/file-name";

interface Reversal extends Pick<Write, "resource" | "ref" | "expectedOwner"> {
  /** What was written. It must still be there. */
  written?: JsonMap;
  /** The patch that takes it back; absent if the object was created. */
  patch?: JsonMap;
  /** The object, if it was deleted. */
  recreate?: JsonMap;
}

/** By checksums: the earlier content is in its backup on the server. */
interface FileReversal {
  server: string;
  path: string;
  before?: string;
  after?: string;
  chart?: NamespacedName;
}

interface Undo extends Pick<Plan, "title" | "subject" | "isOneAtATime"> {
  cluster: string;
  clusterId: string;
  reversals: Reversal[];
  files?: FileReversal[];
  turns?: string[];
}

/** Names each key to remove: a null for a whole map would also take keys that others have added since. */
function reversePatch(written: JsonMap, before: unknown): JsonMap {
  return Object.fromEntries(
    Object.entries(written).map(([key, value]) => {
      const old = getIn(before, [key]);
      const goesDeeper = isMap(value) && (isMap(old) || ["labels", "annotations", "data", "spec"].includes(key));
      return [key, goesDeeper ? reversePatch(value, old) : (old ?? null)];
    }),
  );
}

/** All that makes the object again, whatever its kind keeps its contents in. */
function copyOf(object: KubeObject): JsonMap {
  const { status: _, ...contents } = asJson(object);
  return { ...contents, metadata: editableOf(object).metadata ?? {} };
}

function reversalOf(write: Write): Reversal[] {
  const { resource, ref, before, after } = write;
  // Deleting a namespace would take all that has been put in it since.
  if (write.file || isRerun(write) || (ref.kind === "Namespace" && !before)) return [];
  if (before && !after) return [{ resource, ref, recreate: copyOf(before) }];
  const written = patchOf(write);
  const expectedOwner = write.expectedOwner ?? (after && !(before && releaseOf(before)) ? releaseOf(after) : undefined);
  return [{ resource, ref, written, patch: before && reversePatch(written, before), expectedOwner }];
}

function fileReversalsOf(writes: Write[]): FileReversal[] {
  const steps = groupBy(
    writes.flatMap(({ file }) => file ?? []),
    ({ server, path }) => server.name + path,
  );
  return [...steps.values()].reverse().map((all) => {
    const [before, after] = [all[0].before, all.at(-1)?.after].map((bytes) => bytes && checksumOf(bytes));
    return { server: all[0].server.name, path: all[0].path, before, after, chart: all.at(-1)?.chart };
  });
}

async function restoreFiles(draft: Draft, files: FileReversal[]): Promise<void> {
  const servers = await requireServers(draft);
  // These are all the servers that were written to.
  draft.missingServers = [];
  for (const { server: name, path, before, after, chart } of files) {
    const server = servers.find((one) => one.name === name);
    if (!server) throw new Failure("unavailable", `The files of ${name} cannot be read now.`);
    const backup = before && backupPathOf(path, before);
    const read = await server.files.read([path, ...(backup ? [backup] : [])]);
    const [now, old] = [path, backup].map((one) => read.find((entry) => entry.path === one));
    if (now?.checksum !== after)
      throw new Failure("conflict", `${path} on ${name} has changed since, so that write can no longer be undone.`, {
        cure: old && `What it held before that write is in ${backup}.`,
      });
    if (old?.checksum !== before)
      throw new Failure("not-found", `The backup ${backup} on ${name} is gone, or has changed.`);
    draft.files.push({ server, path, before: now?.bytes, after: old?.bytes, chart });
    if (!before && addonAt(server, path))
      draft.warn(
        `Removing ${baseNameOf(path)} removes none of its objects. They stay in the cluster with the Addon, and any release stays installed.`,
      );
  }
}

export function sealUndo(
  { title, subject, writes, isOneAtATime }: Plan,
  { cluster, secret }: ChangeContext,
  clusterId: string,
): string | undefined {
  // A bulk edit keeps its order of charts, with the CNI and DNS last.
  const reversals = batchesOf({ writes, isOneAtATime }).flatMap((batch) => batch.flatMap(reversalOf).reverse());
  const files = fileReversalsOf(writes);
  const turns = isOneAtATime ? unique(writes.flatMap((write) => chartOfWrite(write) ?? []).map(pathOf)) : [];
  const undo: Undo = { title, subject, cluster, clusterId, isOneAtATime, reversals, files, turns };
  return reversals.length + files.length > 0 ? seal(undo, secret) : undefined;
}

/** The API server fills these in where they are left out. */
function isDefault([part, field]: string[], value: unknown): boolean {
  return (
    part === "spec" &&
    ((field === "failurePolicy" && value === "reinstall") || (field === "driver" && value === "secret"))
  );
}

/** The fields that no longer hold what was written. */
function overwrittenIn(live: KubeObject, written: JsonMap): string[] {
  return leavesOf(written).flatMap(({ path, value }) => {
    const now = getIn(live, path) ?? null;
    return isMap(value) || jsonEqual(now, value) || (value === null && isDefault(path, now))
      ? []
      : formatPath(path.slice(0, 2));
  });
}

/** Deleting an object that was created would also take what others have put in it since. */
function hasGrown(live: KubeObject, written: JsonMap): boolean {
  return leavesOf({ spec: getIn(live, ["spec"]) ?? {}, data: getIn(live, ["data"]) ?? {} }).some(
    ({ path, value }) => !isMap(value) && getIn(written, path) === undefined && !isDefault(path, value),
  );
}

export async function planUndo(draft: Draft, { sealed }: IntentOf<"undo">): Promise<void> {
  const {
    title,
    subject,
    cluster,
    clusterId,
    isOneAtATime,
    reversals,
    files = [],
    turns = [],
  } = unseal(sealed, draft.context.secret) as Undo;
  if (clusterId !== (await draft.clusterId())) {
    throw cluster === draft.context.cluster
      ? otherCluster(draft.context)
      : new Failure("invalid", `That change was made on ${cluster}.`);
  }
  draft.isOneAtATime = Boolean(isOneAtATime);
  draft.turns = turns;
  if (files.length > 0) await restoreFiles(draft, files);
  draft.title = undoTitleOf(title);
  draft.subject = subject;
  draft.isRestoring = true;
  for (const { resource, ref, written = {}, patch, recreate, expectedOwner } of reversals) {
    const live = await draft.read(resource, ref);
    const fields = live ? unique(overwrittenIn(live, written)) : [];
    if (recreate ? live : !live || fields.length > 0 || (!patch && hasGrown(live, written)))
      throw new Failure("conflict", `${describeRef(ref)} has changed since, so that write can no longer be undone.`, {
        cure: fields.length > 0 ? `Look at its ${listOf(fields)}, and change that by hand.` : undefined,
      });
    if (recreate) draft.create(resource, ref, recreate);
    else if (!patch) await draft.remove(resource, ref);
    else if (!live || !expectedOwner) await draft.patch(resource, ref, patch);
    else await draft.patch(resource, ref, patch, { expectedOwner, staysIn: await releaseListing(draft, live) });
  }
  if (subject && isApiSubjectKind(subject.kind) && !(await draft.read(subject.kind, subject)))
    draft.subject = undefined;
}
