import type { ApiResource } from "@/lib/kube/kinds";
import { formatSelector } from "@/lib/kube/selector";
import type { KubeObject, LabelSelector } from "@/lib/kube/types";
import { apiPath, type ApiRequest, type KubeClient } from "./client";

/** Which objects of one kind. */
export interface Selection {
  namespace?: string;
  name?: string;
  labels?: LabelSelector;
  /** Leave the bodies on the server. */
  metadataOnly?: boolean;
  /** Fail where a snapshot holds only those that belong to addons. For a caller that counts, or concludes from absence. */
  whole?: boolean;
}

interface ListPage {
  metadata: { resourceVersion: string; continue?: string };
  items: KubeObject[] | null;
}

const PAGE_SIZE = 500;

export function collectionRequest(resource: ApiResource, selection: Selection, as: string): ApiRequest {
  return {
    path: apiPath(resource, selection.namespace),
    query: {
      labelSelector: selection.labels && formatSelector(selection.labels),
      fieldSelector: selection.name && `metadata.name=${selection.name}`,
    },
    accept: selection.metadataOnly ? `application/json;as=${as};g=meta.k8s.io;v=v1,application/json` : undefined,
  };
}

/** Items of a list lack their kind, and metadata-only ones give another. */
export function withKind<Item extends KubeObject>(item: Item, { apiVersion, kind }: ApiResource): Item {
  return Object.assign(item, { apiVersion, kind });
}

/**
 * Lists page by page, and resolves to the list's resourceVersion. `fromCache` lets the API server answer from its own
 * watch cache, which spares etcd but may be a moment behind.
 */
export async function listPages(
  client: KubeClient,
  resource: ApiResource,
  selection: Selection,
  onPage: (items: KubeObject[]) => unknown,
  { signal, fromCache }: { signal?: AbortSignal; fromCache?: boolean } = {},
): Promise<string> {
  const request = collectionRequest(resource, selection, "PartialObjectMetadataList");
  for (let next: string | undefined; ;) {
    const resourceVersion = fromCache && !next ? "0" : undefined;
    const query = { ...request.query, limit: PAGE_SIZE, continue: next, resourceVersion };
    const page: ListPage = await client.json({ ...request, query, signal });
    await onPage((page.items ?? []).map((item) => withKind(item, resource)));
    next = page.metadata.continue;
    if (!next) return page.metadata.resourceVersion;
  }
}
