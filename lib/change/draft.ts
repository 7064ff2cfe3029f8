import { apiPath } from "@/lib/cluster/client";
import { readSpecSchema } from "@/lib/cluster/discovery";
import { Failure, ignoring } from "@/lib/kube/failure";
import { asJson, jsonEqual } from "@/lib/kube/json";
import { type ApiResource, type Kind, type KindTypes, resourceOf } from "@/lib/kube/kinds";
import { MARKS } from "@/lib/kube/marks";
import { applyMergePatch } from "@/lib/kube/merge-patch";
import { describeRef, keyOf, type NamespacedName, type ObjectRef, pathOf, type SubjectRef } from "@/lib/kube/refs";
import type { JsonMap, KubeObject, Schema } from "@/lib/kube/types";
import type { ChangeContext, Note, Plan, Write } from "./plan";

type Resource = Kind | ApiResource;
type WriteOptions = Pick<Write, "before" | "afterPodsOf" | "isGated" | "expectedOwner">;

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
  readonly notes: Note[] = [];
  /** Charts whose Job is waiting for what the plan supplies, and then runs with no write to the chart. */
  readonly released: NamespacedName[] = [];
  writes: Write[] = [];
  private readonly live = new Map<string, Promise<KubeObject | undefined>>();
  private readonly schemas = new Map<string, Promise<Schema | undefined>>();

  constructor(readonly context: ChangeContext) {}

  releases(chart: NamespacedName): boolean {
    return this.released.some((one) => pathOf(one) === pathOf(chart));
  }

  /** The object as it is in the cluster now. */
  original<K extends Kind>(resource: K | ApiResource, name: NamespacedName): Promise<KindTypes[K] | undefined> {
    const path = apiPath(toResource(resource), name.namespace, name.name);
    if (!this.live.has(path))
      this.live.set(path, this.context.client.json<KubeObject>({ path }).catch(ignoring("not-found")));
    return this.live.get(path) as Promise<KindTypes[K] | undefined>;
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
    if (!this.schemas.has(kind))
      this.schemas.set(
        kind,
        this.context.inspector().then(({ source }) => readSpecSchema(source, kind)),
      );
    return Promise.resolve(this.schemas.get(kind));
  }

  create(resource: Resource, name: NamespacedName, fields: JsonMap): void {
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
    this.writes.push({ resource: toResource(resource), ref, after: { apiVersion, kind, metadata, ...after } });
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

  async remove(resource: Resource, name: NamespacedName): Promise<void> {
    const before = await this.read(resource, name);
    if (before) this.writes.push({ resource: toResource(resource), ref: refTo(resource, name), before });
  }

  /** Moves the write to an object ahead of the earlier writes that must not go before it. */
  putAhead(resource: Resource, name: NamespacedName, mustFollow: (other: Write) => boolean): void {
    const write = this.lastWriteTo(resource, name);
    if (!write) return;
    const [from, to] = [this.writes.indexOf(write), this.writes.findIndex(mustFollow)];
    if (to !== -1 && to < from) this.writes = this.writes.toSpliced(from, 1).toSpliced(to, 0, write);
  }

  finish(): Plan {
    const { title, notes, subject, watchFirst, isFinal } = this;
    return {
      title,
      notes,
      subject,
      watchFirst,
      isFinal,
      writes: this.writes.filter(({ before, after }) => !jsonEqual(dropEmpty(before), dropEmpty(after))),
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
