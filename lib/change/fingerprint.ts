import { checksumOf } from "@/lib/cluster/server-files/files";
import { Failure } from "@/lib/kube/failure";
import { keyOf } from "@/lib/kube/refs";
import { createHmac } from "node:crypto";
import { declarationsOf, jobInputsOf } from "./declarations";
import type { Draft } from "./draft";
import type { Outcome } from "./outcome";
import { type ChangeContext, isJobRemoval, isRerun, patchOf, type Plan } from "./plan";
import { seenOf } from "./send";

/** Binds a preview to the cluster, to the objects that it read, and to the run that it foretold. */

export function otherCluster({ cluster }: ChangeContext): Failure {
  return new Failure("refused", `The context ${cluster} now leads to another cluster, so nothing is written there.`, {
    cure: "Put the first kubeconfig back, or start the change again on this cluster.",
  });
}

/** `bound` is a cluster's id or a fingerprint. Text that is neither is of no cluster, and fails as any stale one does. */
export function isOfOtherCluster(bound: string, clusterId: string): boolean {
  return /^[\da-f]{16}($|-)/.test(bound) && !bound.startsWith(clusterId);
}

/** It begins with the cluster's id, so that Apply can tell another cluster from another state. */
export async function fingerprintOf(draft: Draft, { writes }: Plan, outcomes: Outcome[]): Promise<string> {
  const edits = writes.filter((write) => !isRerun(write));
  const seen = [
    edits.map((write) => [
      keyOf(write.ref),
      write.after && patchOf(write),
      write.before && seenOf(write, write.before),
      ...(write.file ? [write.file.before, write.file.after].map((bytes) => bytes && checksumOf(bytes)) : []),
    ]),
    // Jobs come and go under a fix, and what they lead to is checked again. But to run again is to run after this Job.
    edits.length === 0 && writes.filter(isJobRemoval).map(({ before }) => before?.metadata.uid),
    await Promise.all(outcomes.map(async ({ chart }) => jobInputsOf((await declarationsOf(draft, chart))[0]))),
    outcomes.map(({ overwrites = [] }) => overwrites.map(({ object, field }) => keyOf(object) + field)),
  ];
  const digest = createHmac("sha256", draft.context.secret).update(JSON.stringify(seen)).digest("hex");
  return `${await draft.clusterId()}-${digest}`;
}
