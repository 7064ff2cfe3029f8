import { clusterIdOf, whoAmI } from "@/lib/cluster/identity";
import { checksumOf } from "@/lib/cluster/server-files/files";
import { unique } from "@/lib/kube/collections";
import type { FailureInfo } from "@/lib/kube/failure";
import { describeRef, type ObjectRef, type SubjectRef } from "@/lib/kube/refs";
import { safeFailureOf } from "@/lib/redact/text";
import type { Draft } from "./draft";
import { changedPathsOf } from "./durability";
import { awaitServer, type FileResult, fileResultsOf } from "./files/follow";
import { otherCluster } from "./fingerprint";
import { openJournal } from "./journal";
import type { Loss } from "./losses";
import { batchesOf } from "./phases";
import { isSent, type Operation, operationOf, type Plan, type Write } from "./plan";
import { sealUndo } from "./plans/undo";
import { ownerOfWrite } from "./preview";
import { awaitPodsGone } from "./running-helm";
import { send } from "./send";

export interface Applied {
  done: { operation: Operation; object: ObjectRef }[];
  /** Set if it stopped part way: why, and what was left undone. */
  failure?: FailureInfo;
  left: ObjectRef[];
  subject?: SubjectRef;
  watchFirst?: SubjectRef;
  /** For an `undo` intent. */
  undo?: string;
  /** Charts of a bulk edit that were stuck before it and still are, each with its cause. */
  stillStuck?: string[];
  /** What has been uninstalled or deleted since. Only a later look can tell. */
  losses?: Loss[];
  /** What has become of each file that was written. */
  files?: FileResult[];
}

/** Stands around the writes that are sent together. It may give a line about a chart that stays stuck. */
type Gate = (batch: Write[], sendAll: () => Promise<void>) => Promise<string | undefined | void>;

function auditLineOf(user: string, cluster: string, write: Write): string {
  const owner = ownerOfWrite(write);
  return JSON.stringify({
    time: new Date().toISOString(),
    user,
    cluster,
    write: operationOf(write),
    object: describeRef(write.ref),
    fields: write.after && changedPathsOf(write).map((path) => path.join(".")),
    checksums: write.file && [write.file.before, write.file.after].map((bytes) => bytes && checksumOf(bytes)),
    overrodeOwner: owner?.stance === "refuse" ? owner.description : undefined,
  });
}

/** Carries out a plan that has passed `refusalOf`. Stops at the first failure. */
export async function carryOut(draft: Draft, plan: Plan, gate: Gate): Promise<Applied> {
  const { context } = draft;
  const [user, clusterId] = [(await whoAmI(context.client)) ?? "unknown", await draft.clusterId()];
  const mayGoOn = async (): Promise<void> => {
    context.signal?.throwIfAborted();
    // The kubeconfig is read again whenever it changes, also in the middle of a plan.
    if ((await clusterIdOf(context.client)) !== clusterId) throw otherCluster(context);
  };
  const [done, stillStuck]: [Write[], string[]] = [[], []];
  let unapplied: Write[] = [];
  const awaitFiles = async (): Promise<void> => {
    if (unapplied.length > 0) await awaitServer(context, unapplied, plan.writes);
    unapplied = [];
  };
  const sendAll = async (batch: Write[]): Promise<void> => {
    for (const write of batch.filter(isSent)) {
      // A file has its place in the order only once a server has applied it.
      const isAnotherCopy = write.file && (!write.file.addon || write.file.addon === unapplied[0]?.file?.addon);
      if (!isAnotherCopy) await awaitFiles();
      if (write.afterPodsOf) await awaitPodsGone(context, write.afterPodsOf);
      await mayGoOn();
      await send(context.client, write);
      done.push(write);
      if (write.file?.addon) unapplied.push(write);
      context.audit(auditLineOf(user, context.cluster, write));
    }
    if (plan.isOneAtATime) await awaitFiles();
  };

  await mayGoOn();
  const journal = await openJournal(draft, plan);
  let failure: FailureInfo | undefined;
  try {
    for (const batch of batchesOf(plan).filter((writes) => writes.some(isSent))) {
      const line = await gate(batch, () => sendAll(batch));
      if (line) stillStuck.push(line);
    }
    // A mark that stays is only a warning too many.
    await journal.close(true).catch(() => undefined);
  } catch (error) {
    const info = safeFailureOf(context.signal?.aborted ? context.signal.reason : error);
    if (done.length === 0) {
      // After a broken connection, the first write may have arrived.
      if (info.code !== "unreachable") await journal.close(false).catch(() => undefined);
      throw error;
    }
    failure = info;
  }
  const source = done.some(({ file }) => file) ? (await context.inspector()).source : undefined;
  const since = source?.now() ?? 0;
  const written = unique(done.flatMap(({ file }) => file?.server.name ?? []));
  await Promise.all(written.map((name) => source?.servers?.refresh(name)));
  const [last, next] = [done.at(-1)?.file, plan.writes.filter(isSent)[done.length]?.file];
  if (failure && last?.addon && last.addon === next?.addon)
    failure.message += " The servers' copies now differ, and a restart can bring the old one back.";
  return {
    done: done.map((write) => ({ operation: operationOf(write), object: write.ref })),
    left: plan.writes
      .filter(isSent)
      .slice(done.length)
      .map(({ ref }) => ref),
    failure,
    files: source && fileResultsOf(done, since),
    subject: plan.subject,
    watchFirst: plan.watchFirst,
    undo: plan.isFinal ? undefined : sealUndo({ ...plan, writes: done }, context, clusterId),
    stillStuck: stillStuck.length > 0 ? stillStuck : undefined,
  };
}
