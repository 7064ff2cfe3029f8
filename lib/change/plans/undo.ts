import type { Draft } from "@/lib/change/draft";
import { editableOf } from "@/lib/change/editable";
import type { IntentOf } from "@/lib/change/intent";
import { type ChangeContext, isRerun, patchOf, type Plan, type Write } from "@/lib/change/plan";
import { seal, unseal } from "@/lib/change/seal";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap, jsonEqual, leavesOf } from "@/lib/kube/json";
import { releaseOf } from "@/lib/kube/marks";
import { describeRef } from "@/lib/kube/refs";
import type { JsonMap, KubeObject } from "@/lib/kube/types";

interface Reversal extends Pick<Write, "resource" | "ref" | "expectedOwner" | "isGated"> {
  /** What was written. It must still be there. */
  written?: JsonMap;
  /** The patch that takes it back; absent if the object was created. */
  patch?: JsonMap;
  /** The object, if it was deleted. */
  recreate?: JsonMap;
}

interface Undo extends Pick<Plan, "title" | "subject"> {
  cluster: string;
  reversals: Reversal[];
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

function reversalOf(write: Write): Reversal[] {
  const { resource, ref, before, after, isGated } = write;
  // Deleting a namespace would take all that has been put in it since.
  if (isRerun(write) || (ref.kind === "Namespace" && !before)) return [];
  if (before && !after) return [{ resource, ref, recreate: editableOf(before) }];
  const written = patchOf(write);
  const expectedOwner = write.expectedOwner ?? (after && !(before && releaseOf(before)) ? releaseOf(after) : undefined);
  return [{ resource, ref, written, patch: before && reversePatch(written, before), expectedOwner, isGated }];
}

export function sealUndo({ title, subject, writes }: Plan, { cluster, secret }: ChangeContext): string | undefined {
  const reversals = writes.flatMap(reversalOf);
  // A bulk edit keeps its order, with the CNI and DNS last.
  const undo: Undo = {
    title,
    subject,
    cluster,
    reversals: writes.some(({ isGated }) => isGated) ? reversals : reversals.reverse(),
  };
  return reversals.length > 0 ? seal(undo, secret) : undefined;
}

/** The API server fills these in where they are left out. */
function isDefault([part, field]: string[], value: unknown): boolean {
  return (
    part === "spec" &&
    ((field === "failurePolicy" && value === "reinstall") || (field === "driver" && value === "secret"))
  );
}

function holds(live: KubeObject, written: JsonMap): boolean {
  return leavesOf(written).every(({ path, value }) => {
    const now = getIn(live, path) ?? null;
    return isMap(value) || jsonEqual(now, value) || (value === null && isDefault(path, now));
  });
}

/** Deleting an object that was created would also take what others have put in it since. */
function hasGrown(live: KubeObject, written: JsonMap): boolean {
  return leavesOf({ spec: getIn(live, ["spec"]) ?? {}, data: getIn(live, ["data"]) ?? {} }).some(
    ({ path, value }) => !isMap(value) && getIn(written, path) === undefined && !isDefault(path, value),
  );
}

export async function planUndo(draft: Draft, { sealed }: IntentOf<"undo">): Promise<void> {
  const { title, subject, cluster, reversals } = unseal(sealed, draft.context.secret) as Undo;
  if (cluster !== draft.context.cluster) throw new Failure("invalid", `That change was made on ${cluster}.`);
  draft.title = `Undo: ${title}`;
  draft.subject = subject;
  draft.isRestoring = true;
  for (const { resource, ref, written = {}, patch, recreate, expectedOwner, isGated } of reversals) {
    const live = await draft.read(resource, ref);
    if (recreate ? live : !live || !holds(live, written) || (!patch && hasGrown(live, written)))
      throw new Failure("conflict", `${describeRef(ref)} has changed since, so that write can no longer be undone.`);
    if (recreate) draft.create(resource, ref, recreate);
    else if (patch)
      await draft.patch(resource, ref, patch, expectedOwner || isGated ? { expectedOwner, isGated } : undefined);
    else await draft.remove(resource, ref);
  }
  if (subject && !(await draft.read(subject.kind, subject))) draft.subject = undefined;
}
