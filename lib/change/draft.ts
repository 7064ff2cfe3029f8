import { apiPath } from "@/lib/cluster/client";
import { type DiscoveredResource, discoverResources, readSpecSchema } from "@/lib/cluster/discovery";
import { clusterIdOf } from "@/lib/cluster/identity";
import type { FixOffer } from "@/lib/diagnose/fix";
import type { Unfinished } from "@/lib/diagnose/unfinished";
import { Failure, ignoring } from "@/lib/kube/failure";
import { asJson, jsonEqual } from "@/lib/kube/json";
import { type ApiResource, type Kind, type KindTypes, resourceOf } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import { describeRef, keyOf, type NamespacedName, type ObjectRef, pathOf, type SubjectRef } from "@/lib/kube/refs";
import type { JsonMap, KubeObject, Schema } from "@/lib/kube/types";
import { batchesOf } from "./phases";
import {
  type ChangeContext,
  chartOfWrite,
  type FileChange,
  type Note,
  type Phase,
  type Plan,
  type Write,
} from "./plan";

type Resource = Kind | ApiResource;
type WriteOptions = Pick<Write, "before" | "afterPodsOf" | "phase" | "staysIn" | "expectedOwner">;

function toResource(resource: Resource): ApiResource {
  return typeof resource === "string" ? resourceOf(resource) : resource;
}

function refTo(resource: Resource, { namespace, name }: NamespacedName): ObjectRef {
  const { kind, namespaced } = toResource(resource);
  return { kind, namespace: namespaced ? namespace : "", name };
}

/** A plan in the making. It reads live objects, shows them as its writes would leave them, and writes nothing. */
export class Draft {
  title = "";
  subject?: SubjectRef;
  watchFirst?: SubjectRef;
  isFinal = false;
  isSlow = false;
  /** It puts back what was there before, faults and all. */
  isRestoring = false;
  isOneAtATime = false;
  /** The order of the charts' turns, where that of their writes does not give it. */
  turns: string[] = [];
  /** The policy that the plan sets although the user did not ask for it. */
  saferPolicy?: string;
  /** What the run will render, where the plan goes back to an earlier revision of the same chart. */
  restoredManifest?: string;
  /** The fix that is planned. A draft that follows a wait for Helm starts with that of the one before. */
  offer?: FixOffer;
  /** What finishes the plan if it is cut off. */
  finishWith?: Unfinished["finish"];
  readonly notes: Note[] = [];
  /** Charts whose Job is waiting for what the plan supplies, and then runs with no write to the chart. */
  readonly unblocked: NamespacedName[] = [];
  /** Charts whose release the plan adopts objects into. */
  readonly adopting: NamespacedName[] = [];
  /** Charts that are to run again, whether or not their spec changes. */
  readonly reruns: NamespacedName[] = [];
  /** The keys of objects that the API server has taken in a rehearsal, and that so have no conflict. */
  readonly accepted = new Set<string>();
  /** Objects are changed in the cluster, also where a file defines them. */
  isLiveOnly = false;
  /** The servers' files as the planner wants them. `files/route.ts` makes the writes. */
  readonly files: FileChange[] = [];
  /** Why a file cannot be written on every server of the cluster, as sentences. */
  missingServers: string[] = [];
  /** Where copies of a file differ: the server whose copy the plan takes to be applied last, and the other servers. */
  leadServer?: string;
  otherServers: string[] = [];
  /** In the order of planning. */
  readonly writes: Write[] = [];
  private readonly reads = new Map<string, Promise<unknown>>();

  /** With `interrupts`, a Helm that is running is not waited for. */
  constructor(
    readonly context: ChangeContext,
    readonly interrupts = false,
  ) {}

  /** These writes of the same plan, with nothing read yet. */
  afresh(writes: readonly Write[]): Draft {
    const { restoredManifest, unblocked, adopting, reruns, accepted } = this;
    const kept = { restoredManifest, unblocked, adopting, reruns, accepted, writes };
    return Object.assign(new Draft(this.context, this.interrupts), kept);
  }

  warn(text: string): void {
    if (!this.notes.some((note) => note.text === text)) this.notes.push({ text, isWarning: true });
  }

  /** Each thing is read once, so that the whole plan rests on one state of the cluster. */
  once<Value>(key: string, read: () => Promise<Value>): Promise<Value> {
    if (!this.reads.has(key)) this.reads.set(key, read());
    return this.reads.get(key) as Promise<Value>;
  }

  clusterId(): Promise<string> {
    return this.once("cluster", () => clusterIdOf(this.context.client));
  }

  resources(): Promise<DiscoveredResource[]> {
    return this.once("resources", () => discoverResources(this.context.client));
  }

  /** The object as it is in the cluster now. */
  original<K extends Kind>(resource: K | ApiResource, name: NamespacedName): Promise<KindTypes[K] | undefined> {
    const path = apiPath(toResource(resource), name.namespace, name.name);
    return this.once(path, () => this.context.client.json<KindTypes[K]>({ path }).catch(ignoring("not-found")));
  }

  /** The object as the plan so far leaves it. */
  async read<K extends Kind>(resource: K | ApiResource, name: NamespacedName): Promise<KindTypes[K] | undefined> {
    const last = this.lastWriteTo(resource, name);
    return last ? (last.after as KindTypes[K] | undefined) : this.original(resource, name);
  }

  async require<K extends Kind>(resource: K | ApiResource, name: NamespacedName): Promise<KindTypes[K]> {
    const object = await this.read(resource, name);
    if (!object) throw new Failure("not-found", `${describeRef(refTo(resource, name))} does not exist.`);
    return object;
  }

  schema(kind: "HelmChart" | "HelmChartConfig"): Promise<Schema | undefined> {
    return this.once(`schema of ${kind}`, async () => readSpecSchema((await this.context.inspector()).source, kind));
  }

  create(resource: Resource, name: NamespacedName, fields: JsonMap, phase?: Phase): void {
    const { apiVersion, kind } = toResource(resource);
    const ref = refTo(resource, name);
    const metadata = {
      name: ref.name,
      ...(ref.namespace && { namespace: ref.namespace }),
      labels: { [MARKS.managedBy]: "refloat" },
    };
    // Unlike a patch, a create can carry a null.
    const after = {
      ...fields,
      ...applyMergePatch({ apiVersion, kind, metadata }, { metadata: fields.metadata ?? {} }),
    };
    this.writes.push({ resource: toResource(resource), ref, after: { apiVersion, kind, metadata, ...after }, phase });
  }

  /** Joins an earlier write to the same object, so that the controller sees one change, unless `options` are given. */
  async patch(resource: Resource, name: NamespacedName, patch: JsonMap, options?: WriteOptions): Promise<void> {
    const before = await this.require(resource, name);
    const after = { ...before, ...applyMergePatch(asJson(before), patch) };
    for (const [key, value] of Object.entries(patch)) if (value === null) Reflect.deleteProperty(after, key);
    const last = options ? undefined : this.lastWriteTo(resource, name);
    if (last) last.after = after;
    else this.writes.push({ resource: toResource(resource), ref: refTo(resource, name), before, after, ...options });
  }

  async remove(resource: Resource, name: NamespacedName, phase?: Phase): Promise<void> {
    const before = await this.read(resource, name);
    if (before) this.writes.push({ resource: toResource(resource), ref: refTo(resource, name), before, phase });
  }

  finish(): Plan {
    const { title, notes, subject, watchFirst, isFinal, isOneAtATime } = this;
    const turnOf = (write: Write): number => this.turns.indexOf(pathOf(chartOfWrite(write) ?? write.ref));
    const writes = this.writes
      .toSorted((a, b) => turnOf(a) - turnOf(b))
      .filter(({ before, after, file }) => file || !jsonEqual(dropEmpty(before), dropEmpty(after)));
    return {
      title,
      notes,
      subject,
      watchFirst,
      isFinal,
      isOneAtATime,
      writes: batchesOf({ writes, isOneAtATime }).flat(),
    };
  }

  private lastWriteTo(resource: Resource, name: NamespacedName): Write | undefined {
    const key = keyOf(refTo(resource, name));
    return this.writes.findLast(
      (write) => keyOf(write.ref) === key && write.resource.apiVersion === toResource(resource).apiVersion,
    );
  }
}

/** Removing a label from an object that has none leaves an empty map, which is no change. */
function dropEmpty(object: KubeObject | undefined): unknown {
  return object && { ...object, metadata: { labels: {}, annotations: {}, ...object.metadata } };
}
