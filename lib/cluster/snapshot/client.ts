import { apiRoot, type ApiRequest, KubeClient } from "@/lib/cluster/client";
import type { Source } from "@/lib/cluster/source";
import { unique } from "@/lib/kube/collections";
import { Failure, isFailure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { type Kind, KINDS, resourceOf } from "@/lib/kube/kinds";

const OBJECTS = /^(\/(?:api|apis\/[^/]+)\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?$/;

/**
 * Answers a planner's reads from a snapshot, so that a change can be previewed with no API server. What the snapshot
 * lacks counts as hidden, and a dry run as passed: the caller must say that none was made.
 */
export class SnapshotClient extends KubeClient {
  constructor(private readonly source: Source) {
    // Never called. It only gives the snapshot an identity.
    super({ server: "https://snapshot.invalid", token: "none" });
  }

  override async *stream(request: ApiRequest): AsyncGenerator<Buffer> {
    const answer = await this.answer(request).catch((error: unknown) => {
      throw isFailure(error, "unavailable") ? new Failure("forbidden", error.message) : error;
    });
    yield Buffer.from(JSON.stringify(answer));
  }

  private async answer({ method = "GET", path, query, body }: ApiRequest): Promise<object> {
    if (method !== "GET") {
      if (query?.dryRun ?? getIn(body, ["dryRun"])) return {};
      throw new Failure("refused", "A snapshot cannot be changed.");
    }
    const resources = KINDS.map(resourceOf);
    if (path === "/apis") {
      const versions = unique(resources.map(({ apiVersion }) => apiVersion));
      return { groups: versions.map((groupVersion) => ({ versions: [{ groupVersion }] })) };
    }
    const served = resources.filter(({ apiVersion }) => apiRoot(apiVersion) === path);
    if (served.length > 0) return { resources: served.map((resource) => ({ ...resource, name: resource.plural })) };

    const [, root, namespace = "", plural, name] = (OBJECTS.exec(path) ?? []).map(
      (part) => part && decodeURIComponent(part),
    );
    const kind = resources.find((one) => apiRoot(one.apiVersion) === root && one.plural === plural)?.kind as
      Kind | undefined;
    if (!kind) throw new Failure("forbidden", `The snapshot holds no ${plural ?? path}.`);
    if (name) {
      const object = await this.source.get(kind, { namespace, name });
      if (!object) throw new Failure("not-found", `${plural} "${name}" not found`);
      return structuredClone(object);
    }
    const pairs = String(query?.labelSelector ?? "")
      .split(",")
      .filter(Boolean);
    const matchLabels = Object.fromEntries(pairs.map((pair) => pair.split("="))) as Record<string, string>;
    const items = await this.source.list(kind, { namespace: namespace || undefined, labels: { matchLabels } });
    return { metadata: { resourceVersion: "0" }, items };
  }
}
