import { apiPath, apiRoot, type KubeClient } from "@/lib/cluster/client";
import { type ResourceList, resourcesOf } from "@/lib/cluster/discovery";
import { identify, parseDocument, type RenderedObject, splitDocuments } from "@/lib/helm/rendered";
import { Failure, ignoring, isFailure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { type ApiResource, groupOf } from "@/lib/kube/kinds";
import type { ObjectRef } from "@/lib/kube/refs";
import { formatBytes } from "@/lib/kube/text";
import type { KubeObject } from "@/lib/kube/types";
import pLimit from "p-limit";
import { bounded } from "@/lib/kube/bounded";

export const RESOURCE_POLICY = "helm.sh/resource-policy";
const REQUESTS_AT_ONCE = 8;
const MAX_BYTES_READ = 128 * 2 ** 20;
const MAX_OBJECTS = 5000;

/** A kind that the cluster does not serve, and that Helm is told of all the same. */
export interface ExtraKind {
  apiVersion: string;
  kind: string;
  namespaced?: boolean;
}

/** One object of a manifest, and its place in the API. */
export interface Located extends Pick<RenderedObject, "apiVersion" | "isKept"> {
  ref: ObjectRef;
  /** The same for every version of the object's kind. */
  key: string;
  /** Both are absent if the cluster does not serve the kind. */
  resource?: ApiResource;
  path?: string;
}

/** Helm takes the items of a list for objects of their own. */
function objectsIn(document: string): RenderedObject[] {
  const single = /^["']?items["']? *:/m.test(document) ? undefined : identify(document);
  if (single) return [single];
  const whole = parseDocument(document);
  return (Array.isArray(whole?.items) ? whole.items : [whole]).flatMap((item) => {
    const [apiVersion, kind, name, namespace, policy] = [
      ["apiVersion"],
      ["kind"],
      ["metadata", "name"],
      ["metadata", "namespace"],
      ["metadata", "annotations", RESOURCE_POLICY],
    ].map((path) => String(getIn(item, path) ?? ""));
    return apiVersion && kind && name ? [{ apiVersion, kind, name, namespace, isKept: policy === "keep" }] : [];
  });
}

/** The cluster as the Job will find it, read with the user's own identity. Each path is read once. */
export class ClusterReader {
  readonly inTurn = pLimit(REQUESTS_AT_ONCE);
  /** The paths of objects that will be gone by the time Helm starts. */
  readonly gone = new Set<string>();
  private readonly answers = new Map<string, Promise<Buffer>>();
  private readonly lists = new Map<string, Promise<ResourceList | undefined>>();
  private bytes = 0;

  constructor(
    readonly client: KubeClient,
    private readonly planned: ReadonlyMap<string, KubeObject | undefined>,
    readonly signal?: AbortSignal,
  ) {}

  /** Rejects with the API server's refusal. */
  read(path: string, accept?: string): Promise<Buffer> {
    const planned = this.planned.get(path);
    if (this.gone.has(path) || (this.planned.has(path) && !planned))
      return Promise.reject(new Failure("not-found", "not found"));
    if (planned) return Promise.resolve(Buffer.from(JSON.stringify(planned)));
    return this.readAsItIs(path, accept);
  }

  /** With `asItIs`, what the change and an uninstall would do first is left out. */
  async json<Result>(path: string, { asItIs = false } = {}): Promise<Result | undefined> {
    const body = await (asItIs ? this.readAsItIs(path) : this.read(path)).catch(ignoring("not-found"));
    return body && (JSON.parse(body.toString()) as Result);
  }

  async object(path: string, options?: { asItIs: boolean }): Promise<KubeObject | "forbidden" | undefined> {
    try {
      return await this.json<KubeObject>(path, options);
    } catch (error) {
      if (isFailure(error, "forbidden")) return "forbidden";
      throw error;
    }
  }

  /** Undefined if the cluster does not serve the kind. */
  async resourceOf({ apiVersion, kind }: Pick<ApiResource, "apiVersion" | "kind">): Promise<ApiResource | undefined> {
    const list =
      this.lists.get(apiVersion) ?? this.json<ResourceList>(apiRoot(apiVersion)).catch(ignoring("unavailable"));
    this.lists.set(apiVersion, list);
    return resourcesOf(apiVersion, await list).find((one) => one.kind === kind);
  }

  /** The objects of a manifest, where Helm would put them for a release in this namespace. */
  async locate(manifest: string, releaseNamespace: string, extraKinds: readonly ExtraKind[] = []): Promise<Located[]> {
    const objects = bounded("Reading the chart's objects", () => splitDocuments(manifest).flatMap(objectsIn));
    if (objects.length > MAX_OBJECTS)
      throw new Failure("unavailable", `The chart has more than ${MAX_OBJECTS} objects.`);
    return Promise.all(objects.map((object) => this.locateOne(object, releaseNamespace, extraKinds)));
  }

  async locateOne(
    { apiVersion, kind, name, namespace, isKept }: RenderedObject,
    releaseNamespace: string,
    extraKinds: readonly ExtraKind[] = [],
  ): Promise<Located> {
    const resource = await this.resourceOf({ apiVersion, kind });
    const scope = resource ?? extraKinds.find((one) => one.apiVersion === apiVersion && one.kind === kind);
    const ref = { kind, namespace: scope?.namespaced === false ? "" : namespace || releaseNamespace, name };
    const key = [groupOf(apiVersion), kind, ref.namespace, name].join("/");
    return { apiVersion, isKept, ref, key, resource, path: resource && apiPath(resource, ref.namespace, name) };
  }

  private readAsItIs(path: string, accept?: string): Promise<Buffer> {
    const key = `${path} ${accept}`;
    const answer = this.answers.get(key) ?? this.inTurn(() => this.fetch(path, accept));
    this.answers.set(key, answer);
    return answer;
  }

  private async fetch(path: string, accept?: string): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.client.stream({ path, accept, signal: this.signal })) {
      this.bytes += chunk.length;
      if (this.bytes > MAX_BYTES_READ)
        throw new Failure("refused", `The chart reads more than ${formatBytes(MAX_BYTES_READ)} from the cluster.`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }
}
