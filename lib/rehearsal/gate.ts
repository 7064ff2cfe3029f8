import { apiRoot } from "@/lib/cluster/client";
import type { ResourceList } from "@/lib/cluster/discovery";
import { Failure, type FailureCode, ignoring, isFailure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { groupOf } from "@/lib/kube/kinds";
import { formatBytes } from "@/lib/kube/text";
import type { JsonMap, KubeObject } from "@/lib/kube/types";
import { formatVersion, removalOf, type Version } from "@/lib/kube/version";
import { REMOVED_APIS } from "@/lib/kube/version-facts";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { ClusterReader, ExtraKind } from "./cluster-reader";

/**
 * All that Helm sees of the cluster. It passes on reads, and only notes writes: no code here can send one. So Helm
 * can do a whole install or upgrade, work out its own patches, and hold no credentials.
 */

export interface NotedWrite {
  method: string;
  /** Of the object, also where it is created. */
  path: string;
  contentType: string;
  body: Buffer;
  /** What a create sends. */
  object?: KubeObject;
}

export interface GateOptions {
  reader: ClusterReader;
  /** The collection of release records, and the one record that Helm is to find there. */
  records: { path: string; kind: string; current?: KubeObject };
  extraKinds: readonly ExtraKind[];
  /** Say that no object exists once Helm starts to apply, so that it hands each one over whole. */
  wantsWholeObjects: boolean;
  /** The version that the cluster is to pass for. The APIs that it lacks are hidden. */
  version?: Version;
}

interface Answer {
  status: number;
  body: Buffer | object;
  contentType?: string;
}

const MAX_REQUESTS = 25_000;
const MAX_BYTES_WRITTEN = 64 * 2 ** 20;
const EXTRA_PLURAL = "refloat-unserved-";
const DISCOVERY = /^\/(version|api(\/[^/]+)?|apis(\/[^/]+){0,2})$/;
/** No subresource: `proxy` would reach a pod or a node. */
const OBJECTS = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)(\/[^/]+)?$/;
const STATUSES: Partial<Record<FailureCode, [number, string]>> = {
  "not-found": [404, "NotFound"],
  forbidden: [403, "Forbidden"],
  invalid: [400, "BadRequest"],
  unavailable: [503, "ServiceUnavailable"],
};

function refusal(code: number, reason: string, message: string): Answer {
  return { status: code, body: { apiVersion: "v1", kind: "Status", status: "Failure", code, reason, message } };
}

const NOT_FOUND = refusal(404, "NotFound", "the server could not find the requested resource");

function isExtraPath(path: string): boolean {
  return OBJECTS.exec(path)?.[1]?.startsWith(EXTRA_PLURAL) ?? false;
}

export class Gate {
  /** What Helm writes before it stores the revision: the crds/ folder. */
  readonly prelude: NotedWrite[] = [];
  record?: NotedWrite;
  readonly writes: NotedWrite[] = [];
  /** Reads that the user may not make. Helm was told that there is nothing. */
  readonly forbidden = new Set<string>();
  /** The Secrets that the chart looked up, which it could copy anywhere. */
  readonly secrets: JsonMap[] = [];
  /** Why Helm's result says nothing about the Job. */
  fault?: unknown;
  /** Over plain HTTP, Helm sends no token. So the secret that keeps other programs out is in the path. */
  readonly prefix = `/${randomBytes(24).toString("hex")}`;
  private readonly server = createServer((request, response) => {
    void this.answer(request)
      .catch((error: unknown) => {
        const [code, reason] = (isFailure(error) && STATUSES[error.code]) || [];
        if (code && reason) return refusal(code, reason, (error as Failure).message);
        this.fault ??= error;
        return refusal(400, "BadRequest", "The rehearsal has stopped.");
      })
      .then(({ status, body, contentType = "application/json" }) =>
        response
          .writeHead(status, { "Content-Type": contentType })
          .end(Buffer.isBuffer(body) ? body : JSON.stringify(body)),
      );
  });
  private requests = 0;
  private bytes = 0;

  constructor(private readonly options: GateOptions) {}

  /** Gives the address for Helm's kubeconfig. */
  async open(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.prefix}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage): Promise<Answer> {
    const { method = "GET", url = "", headers } = request;
    if (!url.startsWith(`${this.prefix}/`)) return NOT_FOUND;
    if (++this.requests > MAX_REQUESTS)
      throw new Failure("refused", `The chart makes more than ${MAX_REQUESTS} requests.`);
    const { pathname, searchParams } = new URL(`http://gate${url.slice(this.prefix.length)}`);
    const segments = pathname.split("/").map(decodeURIComponent);
    const path = segments.map(encodeURIComponent).join("/");
    if (method === "GET" && DISCOVERY.test(path)) return this.discover(path, headers.accept);
    if (!OBJECTS.test(path) || segments.some((segment) => segment.includes("/"))) return NOT_FOUND;
    if (method !== "GET") return this.note({ method, path, contentType: headers["content-type"] ?? "" }, request);

    const { records, wantsWholeObjects } = this.options;
    if (path === records.path && searchParams.has("labelSelector")) {
      const items = records.current ? [records.current] : [];
      return { status: 200, body: { apiVersion: "v1", kind: `${records.kind}List`, items } };
    }
    return isExtraPath(path) || (this.record && wantsWholeObjects) ? NOT_FOUND : this.read(path);
  }

  private async read(path: string): Promise<Answer> {
    const body = await this.options.reader.read(path).catch((error: unknown) => {
      // The Job may well get an answer, so Helm's failure at this would prove nothing.
      if (isFailure(error, "unavailable"))
        this.fault ??= new Failure("unavailable", `${path} cannot be read: ${error.message}`);
      return ignoring("forbidden")(error);
    });
    if (!body) this.forbidden.add(path);
    else if (!this.record && OBJECTS.exec(path)?.[1] === "secrets") {
      const found = JSON.parse(body.toString()) as JsonMap & { items?: JsonMap[] };
      for (const secret of found.items ?? [found]) this.secrets.push(secret);
    }
    return body ? { status: 200, body } : NOT_FOUND;
  }

  private async note(write: Omit<NotedWrite, "body">, request: IncomingMessage): Promise<Answer> {
    const chunks: Buffer[] = [];
    for await (const chunk of request as AsyncIterable<Buffer>) {
      this.bytes += chunk.length;
      if (this.bytes > MAX_BYTES_WRITTEN)
        throw new Failure("refused", `The chart's objects are over ${formatBytes(MAX_BYTES_WRITTEN)}.`);
      chunks.push(chunk);
    }
    const { method, path } = write;
    const { records } = this.options;
    const body = Buffer.concat(chunks);
    if (method === "PUT" || (method === "POST" && path === records.path && !this.record)) {
      this.record ??= { ...write, body };
      return { status: 200, body: { apiVersion: "v1", kind: records.kind } };
    }
    if (method !== "POST") {
      if (method === "PATCH") this.writes.push({ ...write, body });
      return this.read(path);
    }
    const object = JSON.parse(body.toString()) as KubeObject;
    const name = encodeURIComponent(String(getIn(object, ["metadata", "name"]) ?? ""));
    (this.record ? this.writes : this.prelude).push({ ...write, path: `${path}/${name}`, body, object });
    // Helm would otherwise wait for a new CRD to be established.
    return this.record ? { status: 201, body } : refusal(409, "AlreadyExists", "already exists");
  }

  private async discover(path: string, accept = ""): Promise<Answer> {
    const { reader, extraKinds, version: future } = this.options;
    if (future && path === "/version")
      return { status: 200, body: { major: "1", minor: String(future.minor), gitVersion: formatVersion(future) } };
    const removed = await this.removedVersions();
    // The aggregated form takes two requests in all, and waits for no API service that is down.
    if (extraKinds.length + removed.length === 0 && accept.includes("APIGroupDiscoveryList")) {
      const body = await reader.read(path, accept);
      const version = /"apiVersion": ?"apidiscovery\.k8s\.io\/(\w+)"/.exec(body.toString("utf8", 0, 200))?.[1];
      const form = version ? `;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList` : "";
      return { status: 200, body, contentType: `application/json${form}` };
    }
    if (path === "/apis") return { status: 200, body: await this.groups() };
    const extras = extraKinds.filter(({ apiVersion }) => apiRoot(apiVersion) === path);
    const apiVersion = extras[0]?.apiVersion ?? removed.find((one) => apiRoot(one) === path);
    if (!apiVersion) return { status: 200, body: await reader.read(path) };
    const served = await reader.json<ResourceList>(path).catch(ignoring("unavailable"));
    const resources = [
      ...(served?.resources ?? []).filter(({ kind }) => !this.isRemoved(apiVersion, kind)),
      ...extras.map(({ kind, namespaced = true }) => ({ name: EXTRA_PLURAL + kind.toLowerCase(), kind, namespaced })),
    ];
    return { status: 200, body: { kind: "APIResourceList", groupVersion: apiVersion, resources } };
  }

  private isRemoved(apiVersion: string, kind: string): boolean {
    const { version } = this.options;
    return version !== undefined && removalOf({ apiVersion, kind }, version.minor) !== undefined;
  }

  /** The API versions that the cluster serves now, and of which it will lose some kinds or all. */
  private async removedVersions(): Promise<string[]> {
    const { reader, version } = this.options;
    if (!version) return [];
    const served = (await reader.read("/apis")).toString();
    return REMOVED_APIS.flatMap(({ minor, apiVersion }) =>
      minor <= version.minor && served.includes(`"${apiVersion}"`) ? apiVersion : [],
    );
  }

  private async groups(): Promise<object> {
    type Group = { name: string; versions: { groupVersion: string; version: string }[] };
    const list = await this.options.reader.json<{ groups?: Group[] }>("/apis");
    const groups = list?.groups ?? [];
    for (const group of groups) group.versions = group.versions.filter((one) => !this.isRemoved(one.groupVersion, ""));
    for (const { apiVersion } of this.options.extraKinds) {
      const name = groupOf(apiVersion);
      if (name && !groups.some((group) => group.name === name)) groups.push({ name, versions: [] });
      const versions = groups.find((group) => group.name === name)?.versions;
      if (!versions?.some(({ groupVersion }) => groupVersion === apiVersion))
        versions?.push({ groupVersion: apiVersion, version: apiVersion.slice(name.length + 1) });
    }
    return { ...list, groups };
  }
}
