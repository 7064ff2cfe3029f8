import { apiPath, type ApiRequest, type KubeClient } from "@/lib/cluster/client";
import { checksumOf } from "@/lib/cluster/server-files/files";
import { Failure, ignoring, isFailure } from "@/lib/kube/failure";
import { getIn, isMap, jsonEqual, leavesOf } from "@/lib/kube/json";
import { isApiSubjectKind } from "@/lib/kube/kinds";
import { HELM_FINALIZERS } from "@/lib/kube/marks";
import { describeRef } from "@/lib/kube/refs";
import type { KubeObject } from "@/lib/kube/types";
import { dropInsDirOf } from "./files/servers";
import { ownerOf } from "./ownership";
import { type FileChange, isJobRemoval, operationOf, patchOf, type Write } from "./plan";
import { isOpen } from "./plans/rerun";

/** The only code that changes a cluster, or a server's files. */

const MAX_TRIES = 5;
const STRICT = { fieldManager: "refloat", fieldValidation: "Strict" };

function requestOf(write: Write, resourceVersion: string | undefined, dryRun?: "All"): ApiRequest {
  const { resource, ref, before, after } = write;
  const path = apiPath(resource, ref.namespace, before && ref.name);
  if (!before) return { method: "POST", path, query: { ...STRICT, dryRun }, body: after };
  if (after) {
    const patch = patchOf(write);
    const metadata = { ...(isMap(patch.metadata) && patch.metadata), resourceVersion };
    return { method: "PATCH", path, query: { ...STRICT, dryRun }, body: { ...patch, metadata } };
  }
  // A Job's status changes all the time.
  const preconditions = {
    uid: before.metadata.uid,
    resourceVersion: isJobRemoval(write) ? undefined : resourceVersion,
  };
  // An open Job keeps its name until its pod is gone, so that its successor cannot start a second Helm.
  const propagationPolicy = isJobRemoval(write) && isOpen(before) ? "Foreground" : "Background";
  return { method: "DELETE", path, body: { propagationPolicy, preconditions, dryRun: dryRun && [dryRun] } };
}

/** The API server's refusal, if it would refuse. */
export async function dryRun(client: KubeClient, write: Write): Promise<string | undefined> {
  try {
    await client.json(requestOf(write, undefined, "All"));
    return undefined;
  } catch (error) {
    if (isJobRemoval(write) && isFailure(error, "not-found", "conflict")) return undefined;
    if (isFailure(error, "invalid", "forbidden", "conflict", "not-found", "unavailable")) return error.message;
    throw error;
  }
}

/** What the user saw of an object, and so what must not have changed. Status and bookkeeping are not part of it. */
export function seenOf(write: Write, object: KubeObject): unknown {
  const finalizers = (object.metadata.finalizers ?? []).filter((finalizer) => !HELM_FINALIZERS.includes(finalizer));
  const seen = { ...object, metadata: { ...object.metadata, finalizers } };
  const patched = write.after ? leavesOf(patchOf(write)).map(({ path }) => getIn(seen, path)) : [];
  const whole = isApiSubjectKind(object.kind) || !write.after ? [getIn(object, ["spec"]), getIn(object, ["data"])] : [];
  return [
    object.metadata.uid,
    Boolean(object.metadata.deletionTimestamp),
    ownerOf(object)?.description,
    whole,
    patched,
  ];
}

export function isCarriedOut(write: Write, live: KubeObject | undefined): boolean {
  if (!write.after)
    return !live || live.metadata.uid !== write.before?.metadata.uid || Boolean(live.metadata.deletionTimestamp);
  // Removing the last finalizer ends a deletion.
  if (!live) return Boolean(write.before?.metadata.deletionTimestamp);
  return leavesOf(patchOf(write)).every(
    ({ path, value }) => jsonEqual(getIn(live, path) ?? null, value) || (isMap(value) && !getIn(live, path)),
  );
}

async function sendFile({ server: { name, files, reading }, path, before, after }: FileChange): Promise<void> {
  const folder = path.startsWith(`${reading.manifestsDir}/`) ? reading.manifestsDir : dropInsDirOf(reading);
  try {
    await files.write({ folder, path, expected: before && checksumOf(before), bytes: after });
  } catch (error) {
    if (!isFailure(error, "unreachable")) throw error;
    const [now] = await files.read([path]).catch(() => {
      throw new Failure(
        "unreachable",
        `${error.message} ${path} on ${name} is whole, but may be the old or the new one.`,
        {
          cure: "Preview again once the server is back: the diff shows what is left to do.",
        },
      );
    });
    if (now?.checksum !== (after && checksumOf(after)))
      throw new Failure("unavailable", `${error.message} ${path} on ${name} is as it was.`, { cure: "Try again." });
  }
}

/** Carries out one write exactly once, whatever becomes of the reply. */
export async function send(client: KubeClient, write: Write): Promise<void> {
  const { resource, ref, before, file } = write;
  if (file) return sendFile(file);
  let version = before?.metadata.resourceVersion;
  for (let tries = 1; ; tries++) {
    try {
      return void (await client.json(requestOf(write, version)));
    } catch (error) {
      if (!write.after && isFailure(error, "not-found")) return;
      const isUncertain = isFailure(error, "unreachable", "unavailable");
      if (!isUncertain && !isFailure(error, "conflict")) throw error;
      const live = await client
        .json<KubeObject>({ path: apiPath(resource, ref.namespace, ref.name) })
        .catch(ignoring("not-found"))
        .catch(() => {
          throw new Failure(
            "unreachable",
            `The connection broke while ${describeRef(ref)} was being written, so it may or may not have changed.`,
            {
              cure: "Preview again once the API server is back: the diff shows what is left to do.",
            },
          );
        });
      if ((isUncertain || tries > 1 || operationOf(write) === "delete") && isCarriedOut(write, live)) return;
      const isUnchanged = before ? live && jsonEqual(seenOf(write, before), seenOf(write, live)) : !live;
      if (!isUnchanged)
        throw new Failure("conflict", `Someone else changed ${describeRef(ref)} just now.`, {
          cure: "Review the change again.",
        });
      if (tries === MAX_TRIES) throw error;
      // The version makes a second copy of a patch fail, should the first still arrive.
      version = live?.metadata.resourceVersion;
    }
  }
}
