import { apiPath } from "@/lib/cluster/client";
import { type Failure, isFailure } from "@/lib/kube/failure";
import { groupOf } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import type { KubeObject } from "@/lib/kube/types";
import type { ClusterReader, Located } from "./cluster-reader";
import type { NotedWrite } from "./gate";
import type { Run } from "./run";

/** Sends what Helm would write to the API server, as a dry run. */

export interface Attempt {
  /** The object as the API server would store it. */
  result?: KubeObject;
  refusal?: Failure;
  /** The refusal as the Job's Helm would print it. */
  message?: string;
}

interface DryRequest {
  method: "POST" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | boolean>;
  body?: Buffer;
  contentType?: string;
  accept?: string;
}

const STAND_IN_NAMESPACE = "default";
const METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const MARK_FIELDS = [MARKS.managedBy, MARKS.releaseName, MARKS.releaseNamespace];

/** The one place where a rehearsal sends anything but a read. */
async function dryRun({ client, inTurn, signal }: ClusterReader, request: DryRequest): Promise<Attempt> {
  const query = { ...request.query, dryRun: "All" };
  try {
    return { result: await inTurn(() => client.json<KubeObject>({ ...request, query, signal })) };
  } catch (error) {
    if (!isFailure(error, "invalid", "forbidden", "conflict", "not-found", "unavailable")) throw error;
    return { refusal: error, message: error.message };
  }
}

/** The name is checked last, so an object that is refused only for existing has passed everything else. */
async function create(reader: ClusterReader, request: Omit<DryRequest, "method">): Promise<Attempt> {
  const attempt = await dryRun(reader, { ...request, method: "POST" });
  return attempt.refusal?.code === "conflict" && attempt.refusal.message.endsWith("already exists") ? {} : attempt;
}

export function tryRecord(reader: ClusterReader, { path, body, contentType }: NotedWrite): Promise<Attempt> {
  return create(reader, { path, body, contentType, accept: METADATA_ONLY });
}

export function tryDelete(reader: ClusterReader, path: string): Promise<Attempt> {
  return dryRun(reader, { method: "DELETE", path, accept: METADATA_ONLY });
}

function createQueryOf({ isServerSide }: Run): Record<string, string> {
  return { fieldManager: "helm", ...(isServerSide && { fieldValidation: "Strict" }) };
}

/** For an object whose own namespace is not there yet. This tells only whether it is valid. */
export function tryElsewhere(
  reader: ClusterReader,
  run: Run,
  { resource }: Located,
  sent: KubeObject,
): Promise<Attempt> {
  if (!resource) return Promise.resolve({});
  const moved = { ...sent, metadata: { ...sent.metadata, namespace: STAND_IN_NAMESPACE } };
  const body = Buffer.from(JSON.stringify(moved));
  return create(reader, { path: apiPath(resource, STAND_IN_NAMESPACE), body, query: createQueryOf(run) });
}

/** The conflicts of a refused apply that `isSettled` leaves, in the API server's words. Empty if none. */
export function conflictsLeftIn(message: string, isSettled: (manager: string, field: string) => boolean): string {
  const groups = message
    .split(/(?=conflicts? with ")/)
    .slice(1)
    .map((group) => {
      const [, holder = "", manager = "", fields = ""] = /with ("([^"]*)".*?):(?: |\n- )(\..*)/s.exec(group) ?? [];
      const left = fields.split("\n- ").map((field) => field.trim());
      return { holder, fields: left.filter((field) => !isSettled(manager, field)) };
    })
    .filter(({ fields }) => fields.length > 0);
  const count = groups.flatMap(({ fields }) => fields).length;
  const listed = groups.map(({ holder, fields }) => `conflicts with ${holder}:\n- ${fields.join("\n- ")}`);
  return count === 0 ? "" : `Apply failed with ${count} conflict${count === 1 ? "" : "s"}: ${listed.join("\n")}`;
}

/** Helm 4 first hands the fields that it set on the client over to its server-side self. A dry run cannot do that. */
export function isChangingMethod({ isServerSide, upgrades }: Run): boolean {
  return isServerSide && upgrades?.release.apply_method !== "ssa";
}

async function apply(reader: ClusterReader, run: Run, { path, body }: NotedWrite): Promise<Attempt> {
  const send = (force: boolean): Promise<Attempt> =>
    dryRun(reader, {
      method: "PATCH",
      path,
      body,
      contentType: "application/apply-patch+yaml",
      query: { ...createQueryOf(run), force },
    });
  const attempt = await send(run.forcesConflicts);
  if (!attempt.message?.startsWith("Apply failed with")) return attempt;
  // An adoption in the same change sets Helm's marks before Helm does.
  const isAdopted = run.planned.has(path);
  const message = conflictsLeftIn(
    attempt.message,
    (manager, field) =>
      (manager === "helm" && isChangingMethod(run)) ||
      (isAdopted && MARK_FIELDS.some((mark) => field.endsWith(`.${mark}`))),
  );
  return message ? { ...attempt, message } : send(true);
}

export async function tryWrite(reader: ClusterReader, run: Run, target: Located, write: NotedWrite): Promise<Attempt> {
  const { path, body, contentType, method } = write;
  const { apiVersion, ref } = target;
  const worded = (prefix: string, attempt: Attempt): Attempt => ({
    ...attempt,
    message: attempt.message && `${prefix}: ${attempt.message}`,
  });
  if (method === "PATCH") {
    const patch = { method, path, body, contentType, query: { fieldManager: "helm" } } as const;
    return worded(`cannot patch "${ref.name}" with kind ${ref.kind}`, await dryRun(reader, patch));
  }
  const creation = { path: path.slice(0, path.lastIndexOf("/")), body, query: createQueryOf(run) };
  if (!run.isServerSide) return worded("failed to create resource", await create(reader, creation));
  const object = `${ref.namespace}/${ref.name} ${groupOf(apiVersion) ? "" : "/"}${apiVersion}, Kind=${ref.kind}`;
  // What an uninstall deletes first is still there now, and an apply would be taken for an update.
  const attempt = await (reader.gone.has(path) ? create(reader, creation) : apply(reader, run, write));
  const isConflict = attempt.refusal?.code === "conflict";
  return worded(
    `${isConflict ? "conflict occurred while applying" : "server-side apply failed for"} object ${object}`,
    attempt,
  );
}
